// covey._core: the C interface, with DLPack arrays and Python's exceptions. The rest is in covey/*.py.

#include <covey/capi/covey.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace nb = nanobind;

namespace {

void check(int code) {
  if (code == COVEY_OK) return;
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  const std::string message = covey_message();
  // A long message may have been cut inside a character.
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"));
  PyErr_SetObject(code == COVEY_BAD_INPUT ? PyExc_ValueError : PyExc_RuntimeError, text.ptr());
  throw nb::python_error();
}

const char* whole(const std::string& text) {
  return text.find('\0') == std::string::npos ? text.c_str()
                                              : throw nb::value_error("a text holds a zero byte");
}

/// Paths come as bytes, since they need not be UTF-8.
std::string path_from(const nb::bytes& path) { return {path.c_str(), path.size()}; }

/// Whatever may wait for another thread's run must let go of the GIL, which that run needs to go on.
template <class Call>
auto without_gil(Call call) {
  const nb::gil_scoped_release released;
  return call();
}

template <class Array>
int type_of(const Array& array) {
  if (array.dtype() == nb::dtype<double>()) return COVEY_FLOAT64;
  if (array.dtype() == nb::dtype<float>()) return COVEY_FLOAT32;
  if (array.dtype() == nb::dtype<std::int32_t>()) return COVEY_INT32;
  return array.dtype() == nb::dtype<std::uint8_t>() || array.dtype() == nb::dtype<bool>() ? COVEY_UINT8 : -1;
}

[[noreturn]] void refuse(const std::string& name, const char* cause) {
  throw nb::value_error(("'" + name + "' " + cause).c_str());
}

template <class Array>
int device_of(const std::string& name, const Array& array) {
  const int kind = array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return COVEY_HOST;
  if (kind != nb::device::cuda::value && kind != nb::device::rocm::value)
    refuse(name, "is on a kind of device that covey cannot reach");
  return array.device_id();
}

template <class... Traits>
nb::ndarray<Traits...> array_from(const std::string& name, nb::handle object) {
  nb::ndarray<Traits...> array;
  if (!nb::try_cast(object, array, false))
    refuse(name, "cannot be used in place: it is read-only, or has no DLPack");
  return array;
}

/// An array of cells, of any strides. It keeps the memory alive.
template <class... Traits>
struct BorrowedCells {
  nb::ndarray<Traits...> array;
  covey_array plain{};

  BorrowedCells(const std::string& name, nb::handle object) {
    if (object.is_none()) return;
    array = array_from<Traits...>(name, object);
    plain = {const_cast<void*>(array.data()),
             type_of(array),
             device_of(name, array),
             static_cast<int>(array.ndim()),
             {},
             {}};
    for (std::size_t axis = 0; axis < std::min(array.ndim(), std::size(plain.extents)); ++axis) {
      plain.extents[axis] = static_cast<std::int64_t>(array.shape(axis));
      plain.strides[axis] = array.stride(axis);
    }
  }

  const covey_array* get() const { return array.is_valid() ? &plain : nullptr; }
};

/// One column as the C interface takes it. It keeps the memory alive.
template <class... Traits>
struct Borrowed {
  nb::ndarray<Traits...> array;
  int device;

  Borrowed(const std::string& name, nb::handle object)
      : array(array_from<Traits...>(name, object)), device(device_of(name, array)) {
    if (array.ndim() != 1 || (array.shape(0) > 1 && array.stride(0) != 1))
      refuse(name, "cannot be used in place: it must have one dimension and no gaps");
  }

  bool is_on_host() const { return device == COVEY_HOST; }
  std::int64_t length() const { return static_cast<std::int64_t>(array.shape(0)); }
  int type() const { return array.dtype() == nb::dtype<bool>() ? -1 : type_of(array); }
};

/// Looks at Python's signals during a run, and reports its progress.
struct Watcher {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread costs milliseconds.
  static constexpr std::chrono::milliseconds interval{50};

  nb::handle progress;
  Clock::time_point last_look = Clock::now();
  std::optional<nb::python_error> raised = std::nullopt;

  static int look(void* context, std::int64_t steps, std::int64_t planned) {
    Watcher& watcher = *static_cast<Watcher*>(context);
    if (Clock::now() - watcher.last_look < interval) return 0;
    const nb::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!watcher.progress.is_none() && planned > 0)
        watcher.progress(std::min(static_cast<double>(steps) / static_cast<double>(planned), 1.0));
    } catch (nb::python_error& error) {
      watcher.raised.emplace(std::move(error));
    }
    watcher.last_look = Clock::now();
    return watcher.raised ? 1 : 0;
  }
};

/// For the calls that have no Watcher. It leaves what a signal's handler raises for `check` to throw.
int has_signal() {
  thread_local Watcher::Clock::time_point last_look;
  if (Watcher::Clock::now() - last_look < Watcher::interval) return 0;
  const nb::gil_scoped_acquire gil;
  last_look = Watcher::Clock::now();
  return PyErr_CheckSignals();
}

class Records {
 public:
  /// A title, with an array of float64 or a list of texts.
  using Column = std::tuple<std::string, nb::object>;

  Records(const nb::bytes& path, const std::string& id, const std::string& time) {
    const std::string name = path_from(path);
    covey_records* made = nullptr;
    check(without_gil([&] { return covey_read_records(whole(name), whole(id), whole(time), &made); }));
    records_.reset(made);
  }

  Records(const std::vector<Column>& columns, std::int64_t rows, const std::string& id,
          const std::string& time) {
    std::vector<covey_record_column> plain;
    std::vector<std::vector<std::string>> texts(columns.size());
    std::vector<std::vector<const char*>> cells(columns.size());
    for (const auto& [title, values] : columns) {
      const std::size_t k = plain.size();
      if (std::cmp_not_equal(nb::len(values), rows))
        refuse(title, "has another length than the first column");
      if (!nb::isinstance<nb::list>(values)) {
        plain.push_back({whole(title),
                         array_from<const double, nb::c_contig, nb::device::cpu>(title, values).data(),
                         nullptr});
        continue;
      }
      texts[k] = nb::cast<std::vector<std::string>>(values);
      std::ranges::transform(texts[k], std::back_inserter(cells[k]), whole);
      plain.push_back({whole(title), nullptr, cells[k].data()});
    }
    covey_records* made = nullptr;
    check(covey_make_records(plain.data(), static_cast<int>(plain.size()), rows, whole(id), whole(time),
                             &made));
    records_.reset(made);
  }

  const covey_records* get() const { return records_.get(); }

  /// The first row of each subject, and then the number of rows.
  std::vector<std::int64_t> bounds() const {
    std::int64_t rows = 0;
    std::int64_t subjects = 0;
    check(covey_count_records(get(), &rows, &subjects, nullptr));
    std::vector<std::int64_t> all(subjects + 1, rows);
    check(covey_count_records(get(), &rows, &subjects, all.data()));
    return all;
  }

  /// Each title, with the bytes of its numbers, and with its texts if it has any.
  std::vector<std::tuple<std::string, nb::bytes, std::vector<std::string>>> columns() const {
    const std::int64_t rows = bounds().back();
    std::vector<std::tuple<std::string, nb::bytes, std::vector<std::string>>> all;
    while (const covey_record_column* column = covey_record_column_at(get(), static_cast<int>(all.size()))) {
      const std::span texts(column->texts, column->texts != nullptr ? rows : 0);
      all.emplace_back(column->title, nb::bytes(column->numbers, rows * sizeof(double)),
                       std::vector<std::string>(texts.begin(), texts.end()));
    }
    return all;
  }

 private:
  std::unique_ptr<covey_records, void (*)(covey_records*)> records_{nullptr, covey_destroy_records};
};

class Plan {
 public:
  using Stop = std::tuple<std::string, int, std::string>;

  Plan(const std::string& equations, const std::vector<Stop>& stops, const std::string& sections,
       const std::vector<double>& times, const std::vector<std::string>& sensitivities) {
    std::vector<covey_stop> plain;
    plain.reserve(stops.size());
    for (const auto& [name, trigger, condition] : stops)
      plain.push_back({whole(name), trigger, whole(condition)});
    covey_plan* made = nullptr;
    check(covey_create_with(whole(equations), plain.data(), static_cast<int>(plain.size()), whole(sections),
                            &made));
    plan_.reset(made);
    check(covey_set_times(made, times.data(), static_cast<int>(times.size())));
    std::vector<const char*> inputs;
    inputs.reserve(sensitivities.size());
    for (const std::string& name : sensitivities) inputs.push_back(whole(name));
    check(covey_set_sensitivities(made, inputs.data(), static_cast<int>(inputs.size())));
  }

  Plan(const nb::bytes& deck, bool is_path) {
    covey_plan* made = nullptr;
    check((is_path ? covey_open_deck : covey_parse_deck)(whole(path_from(deck)), &made));
    plan_.reset(made);
  }

  std::vector<std::tuple<std::string, std::string, int>> columns() const {
    std::vector<std::tuple<std::string, std::string, int>> all;
    while (const covey_column* column = covey_column_at(plan_.get(), static_cast<int>(all.size())))
      all.emplace_back(column->name, column->role, column->type);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return all;
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    while (const char* warning = covey_last_warning(plan_.get(), static_cast<int>(all.size())))
      all.emplace_back(warning);
    if (const char* warning = model_code().warning; *warning != 0) all.emplace_back(warning);
    return all;
  }

  std::string describe() {
    const char* json = nullptr;
    check(without_gil([&] { return covey_describe(plan_.get(), &json); }));
    return json;
  }

  std::string run_deck(const nb::bytes& output, const nb::bytes& checkpoint, double every,
                       nb::handle progress) {
    const std::string paths[]{path_from(output), path_from(checkpoint)};
    const auto if_given = [](const std::string& path) { return path.empty() ? nullptr : whole(path); };
    const covey_files files{if_given(paths[0]), if_given(paths[1]), every};
    Watcher watcher{progress};
    const int code =
        without_gil([&] { return covey_run_deck(plan_.get(), &files, &Watcher::look, &watcher, nullptr); });
    if (watcher.raised) throw std::move(*watcher.raised);
    check(code);
    const char* json = nullptr;
    check(covey_last_report(plan_.get(), &json));
    return json;
  }

  /// Those of the last deck's run: of one column, or of all if the name is empty.
  std::string statistics(const std::string& column) {
    const char* name = column.empty() ? nullptr : whole(column);
    const char* json = nullptr;
    check(without_gil([&] { return covey_last_statistics(plan_.get(), name, &json); }));
    return json;
  }

  void set(const std::string& key, const std::string& value) {
    check(without_gil([&] { return covey_set(plan_.get(), whole(key), whole(value)); }));
  }

  void use_records(const Records& records, const std::string& keys) {
    check(without_gil([&] { return covey_use_records(plan_.get(), records.get(), whole(keys)); }));
  }

  std::vector<std::string> names(int list) const {
    std::vector<std::string> all;
    while (const char* name = covey_name(plan_.get(), list, static_cast<int>(all.size())))
      all.emplace_back(name);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return all;
  }

  const char* method() const {
    const char* name = nullptr;
    check(covey_method(plan_.get(), &name));
    return name;
  }

  void check_gradient() const { check(covey_check_gradient(plan_.get())); }

  void unbind() {
    check(covey_unbind(plan_.get()));
    read_.clear();
    written_.clear();
    statuses_.reset();
  }

  /// The arrays are kept alive until `unbind`.
  void bind(std::int64_t samples, const nb::dict& inputs, const nb::dict& outputs) {
    covey_plan* plan = plan_.get();
    unbind();
    samples_ = samples;
    for (const auto& [key, value] : inputs) {
      const auto name = nb::cast<std::string>(key);
      if (nb::isinstance<nb::float_>(value)) {
        check(covey_constant(plan, whole(name), nb::cast<double>(value)));
      } else {
        const auto& input = read_.emplace_back(name, value);
        check(covey_input(plan, whole(name), input.array.data(), input.length(), input.type(), input.device));
      }
    }
    for (const auto& [key, value] : outputs) {
      const auto name = nb::cast<std::string>(key);
      const auto& output = written_.emplace_back(name, value);
      check(covey_output(plan, whole(name), output.array.data(), output.length(), output.type(),
                         output.device));
      if (name == "status" && output.is_on_host())
        statuses_.emplace(static_cast<const std::uint8_t*>(output.array.data()), output.array.size());
    }
  }

  /// False if it is known that no sample has failed. To look here costs far less than it does in NumPy.
  bool run(bool reverses, nb::handle progress) {
    Watcher watcher{progress};
    const auto start = reverses ? covey_run_gradient : covey_run;
    const int code =
        without_gil([&] { return start(plan_.get(), samples_, &Watcher::look, &watcher, &report_); });
    if (watcher.raised) throw std::move(*watcher.raised);
    check(code);
    if (!statuses_) return true;
    std::uint8_t worst = 0;
    for (const std::uint8_t status : *statuses_) worst = std::max(worst, status);
    return worst > COVEY_STOPPED;
  }

  /// Returns the report's fields, and what is to be said of failed cells.
  nb::object advance(nb::handle u, nb::handle p, double t, double dt, nb::handle mask) {
    const BorrowedCells<> states("u", u);
    const BorrowedCells<nb::ro> parameters("p", p);
    const BorrowedCells<nb::ro> active("mask", mask);
    covey_advance_report done{};
    const int code = without_gil([&] {
      return covey_advance(plan_.get(), states.get(), parameters.get(), t, dt, active.get(), &done);
    });
    if (code != COVEY_CELLS_FAILED) check(code);
    return nb::make_tuple(nb::make_tuple(done.cells, done.steps, done.rejected, done.retried, done.failed,
                                         done.doubtful, done.seconds),
                          code == COVEY_OK ? "" : covey_message());
  }

  /// Calls one of the functions that copy a value for each cell.
  template <class T, int (*Function)(covey_plan*, T*, std::int64_t)>
  void copy_cells(const nb::ndarray<T, nb::c_contig, nb::device::cpu>& values) {
    check(without_gil(
        [&] { return Function(plan_.get(), values.data(), static_cast<std::int64_t>(values.size())); }));
  }

  covey_model_code model_code() const {
    covey_model_code code{};
    check(covey_last_model_code(plan_.get(), &code));
    return code;
  }

  std::tuple<std::int64_t, std::int64_t, double, std::int64_t> accuracy() const {
    covey_accuracy found{};
    check(covey_last_accuracy(plan_.get(), &found));
    std::int64_t unchecked = 0;
    check(covey_last_unchecked(plan_.get(), &unchecked));
    return {found.checked, found.doubtful, found.worst, unchecked};
  }

  nb::object report() const {
    if (report_.variant == nullptr) return nb::none();
    covey_shape shape{};
    check(covey_last_shape(plan_.get(), &shape));
    std::int64_t lu_fallbacks = 0;
    check(covey_last_lu_fallbacks(plan_.get(), &lu_fallbacks));
    return nb::make_tuple(report_.sample_steps, report_.seconds, report_.variant, report_.policy,
                          shape.team_size, shape.vector_length, shape.chunk_size, shape.schedule,
                          model_code().kind, lu_fallbacks);
  }

 private:
  struct Destroy {
    void operator()(covey_plan* plan) const {
      without_gil([&] { covey_destroy(plan); });
    }
  };
  std::vector<Borrowed<nb::ro>> read_;
  std::vector<Borrowed<>> written_;
  std::optional<std::span<const std::uint8_t>> statuses_;
  std::int64_t samples_ = 0;
  covey_report report_{};
  std::unique_ptr<covey_plan, Destroy> plan_;
};

/// Each column is a name, a role and an array on the host, all of one length.
using Columns = std::vector<std::tuple<std::string, std::string, nb::object>>;

/// Calls a function of the C interface that takes a list of columns, and returns its answer.
template <class Answer>
Answer ask_about(int (*function)(const covey_column*, int, std::int64_t, std::int64_t, Answer*),
                 const Columns& columns, std::int64_t first) {
  std::vector<Borrowed<nb::ro>> arrays;
  std::vector<covey_column> plain;
  for (const auto& [name, role, object] : columns) {
    const auto& array = arrays.emplace_back(name, object);
    if (!array.is_on_host() || array.length() != arrays.front().length())
      throw nb::value_error(
          ("'" + name + "' is not on the host, or not as long as the other columns").c_str());
    plain.push_back({whole(name), whole(role), array.type(), array.array.data()});
  }
  const std::int64_t samples = arrays.empty() ? 0 : arrays.front().length();
  Answer answer{};
  check(without_gil(
      [&] { return function(plain.data(), static_cast<int>(plain.size()), first, samples, &answer); }));
  return answer;
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): nanobind's macro declares the parameter
NB_MODULE(_core, module) {       // NOLINT
  nb::set_leak_warnings(false);  // a plan that a daemon thread holds at exit is no fault
  covey_set_interrupt(has_signal);
  // A C caller in the same process may go on after the interpreter has ended.
  Py_AtExit([] { covey_set_interrupt(nullptr); });
  nb::class_<Records>(module, "Records")
      .def(nb::init<const nb::bytes&, const std::string&, const std::string&>())
      .def(nb::init<const std::vector<Records::Column>&, std::int64_t, const std::string&,
                    const std::string&>())
      .def("bounds", &Records::bounds)
      .def("columns", &Records::columns);
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<const std::string&, const std::vector<Plan::Stop>&, const std::string&,
                    const std::vector<double>&, const std::vector<std::string>&>())
      .def(nb::init<const nb::bytes&, bool>())
      .def("columns", &Plan::columns)
      .def("describe", &Plan::describe)
      .def("run_deck", &Plan::run_deck, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("set", &Plan::set)
      .def("use_records", &Plan::use_records)
      .def("statistics", &Plan::statistics)
      .def("stops", [](const Plan& plan) { return plan.names(COVEY_STOPS); })
      .def("method", &Plan::method)
      .def("check_gradient", &Plan::check_gradient)
      .def("bind", &Plan::bind)
      .def("unbind", &Plan::unbind)
      .def("run", &Plan::run, nb::arg(), nb::arg().none())
      .def("advance", &Plan::advance, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("get_statuses", &Plan::copy_cells<std::uint8_t, covey_get_statuses>)
      .def("get_global_errors", &Plan::copy_cells<double, covey_get_global_errors>)
      .def("get_step_sizes", &Plan::copy_cells<double, covey_get_step_sizes>)
      .def("set_step_sizes", &Plan::copy_cells<const double, covey_set_step_sizes>)
      .def("warnings", &Plan::warnings)
      .def("accuracy", &Plan::accuracy)
      .def("report", &Plan::report);
  module.def("summarize", [](const Columns& columns, std::int64_t first) {
    return std::string(ask_about(covey_summarize, columns, first));
  });
  module.def("checksum", [](const Columns& columns, std::int64_t first) {
    return ask_about(covey_checksum, columns, first);
  });
}
// NOLINTEND(performance-unnecessary-value-param)
