"""All that needs PyTorch. It is imported only when a tensor or a module is met."""
