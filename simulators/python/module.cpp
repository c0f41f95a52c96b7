#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <future>

#include "core/numerics/errors.hpp"
#include "core/numerics/panels.hpp"
#include "simulators/analysis/check.hpp"
#include "simulators/analysis/compare.hpp"
#include "simulators/analysis/estimate.hpp"
#include "simulators/analysis/findings.hpp"
#include "simulators/analysis/minimax.hpp"
#include "simulators/python/callbacks.hpp"
#include "simulators/report/report.hpp"
#include "simulators/store/saved_run.hpp"
#include "simulators/store/tables.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve::python {
namespace {

namespace nb = nanobind;
using Texts = std::vector<std::string>;
using Array = nb::ndarray<const double, nb::ndim<2>, nb::c_contig>;
using Arrays = std::map<std::string, Array>;

Eigen::Map<const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>> entries_of(
    const Array& array) {
  return {array.data(), static_cast<Index>(array.shape(0)), static_cast<Index>(array.shape(1))};
}

/// A saved run holds the text of its inputs. Every number has a point or an exponent, so no row looks like a header.
Files texts_of(const Arrays& arrays) {
  Files texts;
  for (const auto& [name, array] : arrays) {
    const auto entries = entries_of(array);
    Texts lines(entries.rows());
    for_each_task(
        entries.rows(),
        [&](Index i) {
          for (const double entry : entries.row(i)) {
            const std::string number = to_text(entry);
            lines[i].append(number).append(number.find_first_of(".en") == std::string::npos ? ".0," : ",");
          }
          lines[i].pop_back();
        },
        kPanel);
    texts[name] = joined(lines, "\n");
  }
  return texts;
}

template <class T>
nb::object to_array(const Column::Source<T>& source, std::size_t size, int threads) {
  constexpr Index kRowsInPart = 1 << 16;
  // NumPy's own memory, since it asks for huge pages.
  nb::object array = nb::module_::import_("numpy").attr("empty")(size, std::is_integral_v<T> ? "int64" : "float64");
  T* values = nb::cast<nb::ndarray<T, nb::c_contig>>(array, false).data();
  const auto fill_part = [&](Index first, Index count) { source(first, {values + first, values + first + count}); };
  with_threads(size > kRowsInPart ? threads : 0,
               [&] { for_each_panel(0, static_cast<Index>(size), fill_part, kRowsInPart); });
  return array;
}

/// For each column: an array, and the levels that it indexes, if any.
nb::dict columns_of(const Frame& frame, int threads = 1) {
  nb::dict result;
  for (const auto& [name, numbers, wholes, levels] : frame.columns)
    result[name.c_str()] = nb::make_tuple(
        numbers ? to_array(numbers, frame.size, threads) : to_array(wholes, frame.size, threads), levels);
  return result;
}

/// A study, and the means to work on it without the GIL.
class Session {
 public:
  Session(const std::string& file, const std::optional<std::string>& text, const Arrays& arrays, bool saved,
          const Texts& overrides, const Texts& plugins, nb::list functions, int threads)
      : functions_(std::move(functions)),
        threads_(threads),
        study_({file, text ? *text : read_text(file, kMaxStudyBytes), overrides, saved ? texts_of(arrays) : Files()},
               registry(plugins)) {
    for (const auto& [name, array] : arrays) {
      if (!saved) study_.inputs().provide(name, evaluated(entries_of(array)));
    }
  }

  Results run(const std::optional<std::string>& out, bool report) {
    return interruptibly([&] {
      if (!out) return Runner(study_).run(control());
      SavedRun saved = run_in_folder(study_, *out, control());
      if (report) write_report(saved.folder, saved.results);
      return std::move(saved.results);
    });
  }

  nb::tuple check_table(const std::string& table, bool identical, bool update) {
    const CheckResult result = interruptibly([&] { return check(study_, table, {identical, update}, control()); });
    return nb::make_tuple(columns_of(result.frame()), result.passed(), result.text());
  }

  nb::dict estimate_file(const std::string& file, const std::string& column, const std::string& label,
                         const std::string& matrices) {
    return estimate_data(read_data(study_, file, column, label), matrices);
  }

  nb::dict estimate_array(const Array& x, const Texts& columns, const Texts& rows, const std::string& matrices) {
    return estimate_data({"data", entries_of(x), columns, rows}, matrices);
  }

  nb::dict decide_minimax() {
    return columns_of(interruptibly([&] { return minimax_frame(study_, minimax(study_, control())); }));
  }

 private:
  Registry registry(const Texts& plugins) const {
    Registry kinds = Registry::built_in();
    for (const std::string& plugin : plugins) kinds.load_plugin(plugin);
    add_functions(kinds, functions_, stop_);
    return kinds;
  }

  RunControl control() const { return {.stop = &stop_}; }

  nb::dict estimate_data(const Data& data, const std::string& matrices) {
    return columns_of(interruptibly([&] {
                        return estimate_frame(study_.sweep().keys(), estimate(study_, data, matrices_named(matrices)));
                      }),
                      threads_);
  }

  /// Only Python's main thread sees Ctrl-C, so it waits and watches while another does the work.
  template <class Work>
  std::invoke_result_t<Work> interruptibly(Work work) {
    auto result = std::async(std::launch::async, [&] {
      std::invoke_result_t<Work> value;
      with_threads(threads_, [&] { value = work(); });
      return value;
    });
    const auto is_ready = [&] {
      const nb::gil_scoped_release unlocked;
      return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    };
    while (!is_ready()) stop_ = stop_ || PyErr_CheckSignals() != 0;
    if (stop_) throw nb::python_error();
    return result.get();
  }

  std::atomic<bool> stop_ = false;
  nb::list functions_;
  int threads_;
  Study study_;
};

}  // namespace

NB_MODULE(_native, module) {  // NOLINT
  module.attr("version") = RISKCURVE_VERSION;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<RunError> run_error(module, "RunError", PyExc_RuntimeError);
  module.def("cpu_level", cpu_level);
  module.def("load", [](const std::string& folder) { return load_results(folder); });
  nb::class_<Results>(module, "Results")
      .def("columns", [](const Results& results) { return columns_of(results.frame()); })
      .def("warnings", warnings)
      .def(
          "compare",
          [](const Results& results, const std::optional<std::string>& baseline) {
            return columns_of(comparison_frame(results, compare(results, baseline)));
          },
          nb::arg().none());
  nb::class_<Session>(module, "Session")
      .def(nb::init<const std::string&, const std::optional<std::string>&, const Arrays&, bool, const Texts&,
                    const Texts&, nb::list, int>(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
      .def("run", &Session::run, nb::arg().none(), nb::arg())
      .def("check", &Session::check_table)
      .def("estimate_file", &Session::estimate_file)
      .def("estimate_array", &Session::estimate_array)
      .def("minimax", &Session::decide_minimax);
}

}  // namespace riskcurve::python
