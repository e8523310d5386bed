#include "ThreadRuntime.h"

#include "ScratchRuntime.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Transforms/Threads.h"

using namespace tile;

/// A job lives in its caller's frame, so calls share only the settings.
static constexpr llvm::StringLiteral kRuntime = R"mlir(
  !p = !llvm.ptr
  !extents = !llvm.array<2 x i64>
  // TileThreads: 0 parallelFor, 1 pool, 2 count.
  !threads = !llvm.struct<(ptr, ptr, i64)>
  // 0 function, 1 context, 2 first unit, 3 units, 4 tasks, 5 the next task,
  // 6 threads yet to start, 7 the first failed task, and under the lock 8 its
  // code and 9 its extents; 10 the lock.
  !job = !llvm.struct<(ptr, ptr, i64, i64, i64, i64, i64, i64, i32, array<2 x i64>, i32)>

  llvm.func @pthread_create(!p, !p, !p, !p) -> i32
  llvm.func @pthread_join(i64, !p) -> i32
  llvm.func @sched_getaffinity(i32 {llvm.signext}, i64, !p) -> i32
  llvm.func @sched_yield() -> i32

  llvm.mlir.global weak @__tile_threads() : !p {
    %null = llvm.mlir.zero : !p
    llvm.return %null : !p
  }

  llvm.func weak @tileSetThreads(%threads: !p) attributes {no_unwind} {
    %current = llvm.mlir.addressof @__tile_threads : !p
    llvm.store %threads, %current atomic release {alignment = 8} : !p, !p
    llvm.return
  }

  llvm.func internal @__tile_get_threads() -> !threads attributes {no_unwind} {
    %null = llvm.mlir.zero : !p
    %current = llvm.mlir.addressof @__tile_threads : !p
    %given = llvm.load %current atomic acquire {alignment = 8} : !p -> !p
    %is_given = llvm.icmp "ne" %given, %null : !p
    llvm.cond_br %is_given, ^given, ^default
  ^given:
    %threads = llvm.load %given : !p -> !threads
    llvm.return %threads : !threads
  ^default:
    %nothing = llvm.mlir.zero : !threads
    llvm.return %nothing : !threads
  }

  // Those that this thread may run on, or zero if the system does not say.
  llvm.func internal @__tile_count_processors() -> i64 attributes {no_unwind} {
    %zero = llvm.mlir.constant(0) : i64
    %one = llvm.mlir.constant(1) : i64
    %words = llvm.mlir.constant(128) : i64
    %bytes = llvm.mlir.constant(1024) : i64
    %none = llvm.mlir.constant(0 : i32) : i32
    %set = llvm.alloca %words x i64 : (i64) -> !p
    %status = llvm.call @sched_getaffinity(%none, %bytes, %set) : (i32, i64, !p) -> i32
    %is_known = llvm.icmp "eq" %status, %none : i32
    llvm.cond_br %is_known, ^word(%zero, %zero : i64, i64), ^done(%zero : i64)
  ^word(%i: i64, %before: i64):
    %address = llvm.getelementptr %set[%i] : (!p, i64) -> !p, i64
    %bits = llvm.load %address : !p -> i64
    %ones = llvm.intr.ctpop(%bits) : (i64) -> i64
    %sum = llvm.add %before, %ones : i64
    %next = llvm.add %i, %one : i64
    %more = llvm.icmp "ult" %next, %words : i64
    llvm.cond_br %more, ^word(%next, %sum : i64, i64), ^done(%sum : i64)
  ^done(%count: i64):
    llvm.return %count : i64
  }

  llvm.func internal @__tile_count_threads() -> i64 attributes {no_unwind} {
    %zero = llvm.mlir.constant(0) : i64
    %one = llvm.mlir.constant(1) : i64
    %most = llvm.mlir.constant(65536) : i64
    %default = llvm.mlir.constant(DEFAULT_COUNT) : i64
    %threads = llvm.call @__tile_get_threads() : () -> !threads
    %given = llvm.extractvalue %threads[2] : !threads
    %is_given = llvm.icmp "sgt" %given, %zero : i64
    %chosen = llvm.select %is_given, %given, %default : i1, i64
    %is_chosen = llvm.icmp "sgt" %chosen, %zero : i64
    llvm.cond_br %is_chosen, ^done(%chosen : i64), ^ask
  ^ask:
    %processors = llvm.call @__tile_count_processors() : () -> i64
    llvm.br ^done(%processors : i64)
  ^done(%count: i64):
    %some = llvm.intr.smax(%count, %one) : (i64, i64) -> i64
    %bounded = llvm.intr.smin(%some, %most) : (i64, i64) -> i64
    llvm.return %bounded : i64
  }

  // Keeps the failure that running the tasks in order would have met.
  llvm.func internal @__tile_fail_task(%job: !p, %index: i64, %code: i32, %extents: !p)
      attributes {no_unwind} {
    %open = llvm.mlir.constant(0 : i32) : i32
    %held = llvm.mlir.constant(1 : i32) : i32
    %failed_field = llvm.getelementptr %job[0, 7] : (!p) -> !p, !job
    %code_field = llvm.getelementptr %job[0, 8] : (!p) -> !p, !job
    %extents_field = llvm.getelementptr %job[0, 9] : (!p) -> !p, !job
    %lock = llvm.getelementptr %job[0, 10] : (!p) -> !p, !job
    llvm.br ^try
  ^try:
    %was = llvm.atomicrmw xchg %lock, %held acquire : !p, i32
    %is_ours = llvm.icmp "eq" %was, %open : i32
    llvm.cond_br %is_ours, ^compare, ^wait
  ^wait:
    %ignored = llvm.call @sched_yield() : () -> i32
    llvm.br ^try
  ^compare:
    %failed = llvm.load %failed_field atomic monotonic {alignment = 8} : !p -> i64
    %is_first = llvm.icmp "slt" %index, %failed : i64
    llvm.cond_br %is_first, ^record, ^unlock
  ^record:
    llvm.store %index, %failed_field atomic monotonic {alignment = 8} : i64, !p
    llvm.store %code, %code_field : i32, !p
    %pair = llvm.load %extents : !p -> !extents
    llvm.store %pair, %extents_field : !extents, !p
    llvm.br ^unlock
  ^unlock:
    llvm.store %open, %lock atomic release {alignment = 4} : i32, !p
    llvm.return
  }

  // A TileTask. It does nothing once an earlier one has failed.
  llvm.func internal @__tile_run_task(%job: !p, %index: i64) attributes {no_unwind} {
    %one = llvm.mlir.constant(1) : i64
    %success = llvm.mlir.constant(0 : i32) : i32
    %extents = llvm.alloca %one x !extents : (i64) -> !p
    %failed_field = llvm.getelementptr %job[0, 7] : (!p) -> !p, !job
    %failed = llvm.load %failed_field atomic monotonic {alignment = 8} : !p -> i64
    %matters = llvm.icmp "slt" %index, %failed : i64
    llvm.cond_br %matters, ^run, ^done
  ^run:
    %fixed = llvm.load %job : !p -> !llvm.struct<(ptr, ptr, i64, i64, i64)>
    %function = llvm.extractvalue %fixed[0] : !llvm.struct<(ptr, ptr, i64, i64, i64)>
    %context = llvm.extractvalue %fixed[1] : !llvm.struct<(ptr, ptr, i64, i64, i64)>
    %origin = llvm.extractvalue %fixed[2] : !llvm.struct<(ptr, ptr, i64, i64, i64)>
    %units = llvm.extractvalue %fixed[3] : !llvm.struct<(ptr, ptr, i64, i64, i64)>
    %tasks = llvm.extractvalue %fixed[4] : !llvm.struct<(ptr, ptr, i64, i64, i64)>
    // The first tasks take one more unit each.
    %share = llvm.udiv %units, %tasks : i64
    %extra = llvm.urem %units, %tasks : i64
    %shares = llvm.mul %share, %index : i64
    %even = llvm.add %origin, %shares : i64
    %extra_before = llvm.intr.umin(%index, %extra) : (i64, i64) -> i64
    %first = llvm.add %even, %extra_before : i64
    %is_long = llvm.icmp "ult" %index, %extra : i64
    %own_extra = llvm.zext %is_long : i1 to i64
    %length = llvm.add %share, %own_extra : i64
    %end = llvm.add %first, %length : i64
    %code = llvm.call %function(%context, %first, %end, %tasks, %extents)
        : !p, (!p, i64, i64, i64, !p) -> i32
    %succeeded = llvm.icmp "eq" %code, %success : i32
    llvm.cond_br %succeeded, ^done, ^fail
  ^fail:
    llvm.call @__tile_fail_task(%job, %index, %code, %extents) : (!p, i64, i32, !p) -> ()
    llvm.br ^done
  ^done:
    llvm.return
  }

  // Returns whether there is a thread to join.
  llvm.func internal @__tile_start_worker(%job: !p, %thread: !p) -> i1 attributes {no_unwind} {
    %zero = llvm.mlir.constant(0) : i64
    %one = llvm.mlir.constant(1) : i64
    %spare_field = llvm.getelementptr %job[0, 6] : (!p) -> !p, !job
    %spare = llvm.atomicrmw sub %spare_field, %one monotonic : !p, i64
    %is_wanted = llvm.icmp "sgt" %spare, %zero : i64
    llvm.cond_br %is_wanted, ^start, ^done(%is_wanted : i1)
  ^start:
    %null = llvm.mlir.zero : !p
    %success = llvm.mlir.constant(0 : i32) : i32
    %work = llvm.mlir.addressof @__tile_work : !p
    %status = llvm.call @pthread_create(%thread, %null, %work, %job) : (!p, !p, !p, !p) -> i32
    %is_running = llvm.icmp "eq" %status, %success : i32
    llvm.br ^done(%is_running : i1)
  ^done(%started: i1):
    llvm.return %started : i1
  }

  llvm.func internal @__tile_join_worker(%started: i1, %thread: !p) attributes {no_unwind} {
    llvm.cond_br %started, ^join, ^done
  ^join:
    %null = llvm.mlir.zero : !p
    %handle = llvm.load %thread : !p -> i64
    %ignored = llvm.call @pthread_join(%handle, %null) : (i64, !p) -> i32
    llvm.br ^done
  ^done:
    llvm.return
  }

  // Each worker starts two more. All take tasks until none is left, so a thread
  // that fails to start leaves nothing undone.
  llvm.func internal @__tile_work(%job: !p) -> !p attributes {no_unwind} {
    %one = llvm.mlir.constant(1) : i64
    %left = llvm.alloca %one x i64 : (i64) -> !p
    %right = llvm.alloca %one x i64 : (i64) -> !p
    %has_left = llvm.call @__tile_start_worker(%job, %left) : (!p, !p) -> i1
    %has_right = llvm.call @__tile_start_worker(%job, %right) : (!p, !p) -> i1
    %tasks_field = llvm.getelementptr %job[0, 4] : (!p) -> !p, !job
    %next_field = llvm.getelementptr %job[0, 5] : (!p) -> !p, !job
    %tasks = llvm.load %tasks_field : !p -> i64
    llvm.br ^take
  ^take:
    %index = llvm.atomicrmw add %next_field, %one monotonic : !p, i64
    %exists = llvm.icmp "slt" %index, %tasks : i64
    llvm.cond_br %exists, ^run, ^done
  ^run:
    llvm.call @__tile_run_task(%job, %index) : (!p, i64) -> ()
    llvm.br ^take
  ^done:
    llvm.call @__tile_join_worker(%has_left, %left) : (i1, !p) -> ()
    llvm.call @__tile_join_worker(%has_right, %right) : (i1, !p) -> ()
    llvm.return %job : !p
  }

  llvm.func internal @__tile_run_tasks(%function: !p, %context: !p, %first: i64, %end: i64,
                                      %tasks: i64, %extents: !p) -> i32 attributes {no_unwind} {
    %one = llvm.mlir.constant(1) : i64
    %null = llvm.mlir.zero : !p
    %job = llvm.alloca %one x !job : (i64) -> !p
    %units = llvm.sub %end, %first : i64
    %j0 = llvm.mlir.zero : !job
    %j1 = llvm.insertvalue %function, %j0[0] : !job
    %j2 = llvm.insertvalue %context, %j1[1] : !job
    %j3 = llvm.insertvalue %first, %j2[2] : !job
    %j4 = llvm.insertvalue %units, %j3[3] : !job
    %j5 = llvm.insertvalue %tasks, %j4[4] : !job
    %j6 = llvm.insertvalue %tasks, %j5[7] : !job
    llvm.store %j6, %job : !job, !p
    %threads = llvm.call @__tile_get_threads() : () -> !threads
    %parallel_for = llvm.extractvalue %threads[0] : !threads
    %is_given = llvm.icmp "ne" %parallel_for, %null : !p
    llvm.cond_br %is_given, ^given, ^own
  ^given:
    %pool = llvm.extractvalue %threads[1] : !threads
    %task = llvm.mlir.addressof @__tile_run_task : !p
    llvm.call %parallel_for(%pool, %task, %job, %tasks) : !p, (!p, !p, !p, i64) -> ()
    llvm.br ^report
  ^own:
    %count = llvm.call @__tile_count_threads() : () -> i64
    %useful = llvm.intr.smin(%count, %tasks) : (i64, i64) -> i64
    %spare = llvm.sub %useful, %one : i64
    %spare_field = llvm.getelementptr %job[0, 6] : (!p) -> !p, !job
    llvm.store %spare, %spare_field : i64, !p
    %ignored = llvm.call @__tile_work(%job) : (!p) -> !p
    llvm.br ^report
  ^report:
    %finished = llvm.load %job : !p -> !job
    %code = llvm.extractvalue %finished[8] : !job
    %is_wanted = llvm.icmp "ne" %extents, %null : !p
    llvm.cond_br %is_wanted, ^copy, ^done
  ^copy:
    %pair = llvm.extractvalue %finished[9] : !job
    llvm.store %pair, %extents : !extents, !p
    llvm.br ^done
  ^done:
    llvm.return %code : i32
  }
)mlir";

LogicalResult tile::addThreadRuntime(ModuleOp module, int64_t defaultCount) {
  if (auto declared =
          module.lookupSymbol<LLVM::LLVMFuncOp>(kCountThreadsSymbol))
    declared.erase();
  auto [before, after] = kRuntime.split("DEFAULT_COUNT");
  OwningOpRef<ModuleOp> runtime = ModuleOp::create(module.getLoc());
  declareOnce(*runtime, kRunTasksSymbol,
              (before + Twine(defaultCount) + after).str());

  // The header declares these two.
  SmallVector<StringRef> names{"TileTask", "TileThreads"};
  for (auto symbol : runtime->getOps<SymbolOpInterface>())
    names.push_back(symbol.getName());
  for (StringRef name : names)
    if (Operation *other = module.lookupSymbol(name))
      return emitError(other->getLoc(), "--threads needs the name '")
             << name << "' for itself";
  module.getBody()->getOperations().splice(module.end(),
                                           runtime->getBody()->getOperations());
  return success();
}
