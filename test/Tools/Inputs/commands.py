"""Runs a tool, and checks how it ends."""

import subprocess


def attempt(*command, source="", **options):
    data = source if isinstance(source, bytes) else source.encode()
    done = subprocess.run(command, input=data, capture_output=True, timeout=600, **options)
    done.stderr = done.stderr.decode(errors="replace")
    return done


def accepts(*command, **options):
    """Returns the bytes that it printed."""
    done = attempt(*command, **options)
    assert done.returncode == 0, (command, done.returncode, done.stderr[:2000])
    return done.stdout


def refuses(message, *command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 1 and message in done.stderr, (command, done.returncode, done.stderr[:2000])
