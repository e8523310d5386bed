// Options, and a module with all that can be made of it.

#include "Extension.h"

#include "mlir-c/BuiltinAttributes.h"

#include <exception>

using namespace tile::python;

namespace {

struct Options {
  explicit Options(unsigned target)
      : handle(tileOptionsCreate(static_cast<TileTarget>(target))) {}
  Options(const Options &) = delete;
  ~Options() { tileOptionsDestroy(handle); }

  TileOptions handle;
};

/// A Python function that the compiler calls without the GIL. No exception may
/// pass through the compiler, so the first one waits here.
struct Callback {
  nb::handle function;
  std::exception_ptr raised = nullptr;

  static void call(MlirStringRef piece, void *data) {
    auto &self = *static_cast<Callback *>(data);
    nb::gil_scoped_acquire held;
    try {
      if (!self.raised && piece.length != 0)
        self.function(nb::steal(PyMemoryView_FromMemory(
            const_cast<char *>(piece.data),
            static_cast<Py_ssize_t>(piece.length), PyBUF_READ)));
    } catch (...) {
      self.raised = std::current_exception();
    }
  }
  void finish() const {
    if (raised)
      std::rethrow_exception(raised);
  }
};

class Module {
public:
  Module() : context(mlirContextCreateWithThreading(false)) {
    mlirContextAttachDiagnosticHandler(context, collect, this, nullptr);
  }
  Module(const Module &) = delete;
  ~Module() {
    if (!mlirModuleIsNull(module))
      mlirModuleDestroy(module);
    mlirContextDestroy(context);
  }

  void parse(const nb::bytes &name, const Bytes &source, bool isTrusted) {
    attempt([&] {
      module = tileModuleParse(context, {name.c_str(), name.size()},
                               refer(source), !isTrusted);
      return !mlirModuleIsNull(module);
    });
  }

  void run(const std::string &pipeline) {
    attempt([&] {
      MlirPassManager passes = mlirPassManagerCreate(context);
      bool isDone =
          mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
              mlirPassManagerGetAsOpPassManager(passes), refer(pipeline),
              append, &errors)) &&
          mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, top()));
      mlirPassManagerDestroy(passes);
      return isDone;
    });
  }

  /// Leaves `entry` as the only public function.
  void expose(const std::string &entry) {
    for (MlirOperation op =
             mlirBlockGetFirstOperation(mlirModuleGetBody(module));
         !mlirOperationIsNull(op); op = mlirOperationGetNextInBlock(op)) {
      MlirAttribute name = mlirOperationGetAttributeByName(
          op, mlirSymbolTableGetSymbolAttributeName());
      if (!mlirAttributeIsNull(name) &&
          mlirStringRefEqual(mlirIdentifierStr(mlirOperationGetName(op)),
                             mlirStringRefCreateFromCString("func.func")))
        mlirOperationSetAttributeByName(
            op, mlirSymbolTableGetVisibilityAttributeName(),
            text(mlirAttributeEqual(name, text(entry)) ? "public" : "private"));
    }
  }

  nb::str print() const {
    std::string printed;
    mlirOperationPrint(top(), append, &printed);
    return decode(refer(printed));
  }

  void writeBytecode(nb::handle write) {
    Callback writer{write};
    mlirOperationWriteBytecode(top(), Callback::call, &writer);
    writer.finish();
  }

  void writeProgram(const std::string &entry, Options &options,
                    nb::handle write, nb::handle show) {
    Callback writer{write};
    compile(options, show, [&] {
      return mlirLogicalResultIsSuccess(tileProgramCompile(
          module, refer(entry), options.handle, Callback::call, &writer));
    });
    writer.finish();
  }

  void writeObjectAndHeader(Options &options, nb::handle object,
                            nb::handle header, nb::handle show) {
    Callback objectWriter{object}, headerWriter{header};
    compile(options, show, [&] {
      TileCompilation compiled = tileCompilationCreate(module, options.handle);
      auto emit = [&](TileOutput output, Callback &writer) {
        return mlirLogicalResultIsSuccess(
            tileCompilationEmit(compiled, output, Callback::call, &writer));
      };
      bool isDone = !tileCompilationIsNull(compiled) &&
                    emit(TileOutputHeader, headerWriter) &&
                    emit(TileOutputObject, objectWriter);
      tileCompilationDestroy(compiled);
      return isDone;
    });
    headerWriter.finish();
    objectWriter.finish();
  }

  /// Every diagnostic that is no error, a line each.
  std::string remarks;

private:
  static MlirLogicalResult collect(MlirDiagnostic diagnostic, void *data) {
    auto &self = *static_cast<Module *>(data);
    std::string &lines =
        mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError
            ? self.errors
            : self.remarks;
    tileDiagnosticPrint(diagnostic, append, &lines);
    lines += '\n';
    return mlirLogicalResultSuccess();
  }

  MlirOperation top() const { return mlirModuleGetOperation(module); }
  MlirAttribute text(const std::string &value) const {
    return mlirStringAttrGet(context, refer(value));
  }

  template <typename Work>
  void attempt(Work work) {
    bool isDone = false;
    {
      nb::gil_scoped_release released;
      isDone = work();
    }
    if (!isDone)
      fail(errors);
  }

  template <typename Work>
  void compile(Options &options, nb::handle show, Work work) {
    Callback progress{show};
    tileOptionsSetProgress(options.handle, Callback::call, &progress);
    attempt(work);
    progress.finish();
  }

  MlirContext context;
  MlirModule module{nullptr};
  std::string errors;
};

} // namespace

template <typename Value>
static auto asMethod(void (*set)(TileOptions, Value)) {
  return [set](Options &options, Value value) { set(options.handle, value); };
}

static auto asMethod(void (*set)(TileOptions, MlirStringRef)) {
  return [set](Options &options, const std::string &value) {
    set(options.handle, refer(value));
  };
}

void tile::python::defineModule(nb::module_ &extension) {
  nb::class_<Options>(extension, "Options")
      .def(nb::init<unsigned>())
      .def("set_march", asMethod(tileOptionsSetMarch))
      .def("set_mtune", asMethod(tileOptionsSetMtune))
      .def("set_chip", asMethod(tileOptionsSetChip))
      .def("set_tensor_cores", asMethod(tileOptionsSetTensorCores))
      .def("set_name", asMethod(tileOptionsSetName))
      .def("set_symbol_prefix", asMethod(tileOptionsSetSymbolPrefix))
      .def("set_emulate", asMethod(tileOptionsSetEmulate))
      .def("set_fuse", asMethod(tileOptionsSetFuse))
      .def("set_seed_bias", asMethod(tileOptionsSetSeedBias))
      .def("set_fp_contract", asMethod(tileOptionsSetFPContract))
      .def("set_fold_constants", asMethod(tileOptionsSetFoldConstants))
      .def("set_print_schedule", asMethod(tileOptionsSetPrintSchedule))
      .def("set_explain", asMethod(tileOptionsSetExplain))
      .def("set_threads", asMethod(tileOptionsSetThreads))
      .def("set_thread_grain", asMethod(tileOptionsSetThreadGrain))
      .def("set_numerics",
           [](Options &options, unsigned numerics) {
             tileOptionsSetNumerics(options.handle,
                                    static_cast<TileNumerics>(numerics));
           })
      .def("set_schedule",
           [](Options &options, unsigned lmul, unsigned rows, unsigned unroll) {
             tileOptionsSetSchedule(options.handle, lmul, rows, unroll);
           })
      .def("describe_machine", [](Options &options) {
        std::string machine;
        tileProgramDescribeMachine(options.handle, append, &machine);
        return machine;
      });
  nb::class_<Module>(extension, "Module")
      .def(nb::init<>())
      .def("parse", &Module::parse)
      .def("run", &Module::run)
      .def("expose", &Module::expose)
      .def("print", &Module::print)
      .def("write_bytecode", &Module::writeBytecode)
      .def("write_program", &Module::writeProgram)
      .def("write_object_and_header", &Module::writeObjectAndHeader)
      .def_prop_ro("remarks", [](Module &module) {
        return decode(refer(module.remarks));
      });
}
