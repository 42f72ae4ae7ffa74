//===- Packing.cpp - The packer and its reports ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native.h"
#include "devmem/Packing/Packer.h"
#include "devmem/Packing/Report.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <sstream>

using namespace devmem;
using namespace devmem::packing;
using namespace devmem::python;
using namespace nb::literals;

static std::optional<int64_t> toOptional(nb::handle object, const char *what) {
  return object.is_none() ? std::nullopt
                          : std::optional(toInteger(object, what));
}

/// Takes a `devmem.Buffer`, or a sequence of its leading fields.
static Buffer toBuffer(nb::handle object, size_t index) {
  std::string name = "buffer " + std::to_string(index);
  Py_ssize_t count = PySequence_Check(object.ptr()) ? nb::len(object) : 0;
  if (count < 3 || count > 6)
    raise(PyExc_TypeError,
          name + " must be a Buffer or (lower, upper, size), not " +
              nb::repr(object).c_str());
  name = "each number of " + name;
  auto get = [&](nb::handle sequence, int field) {
    return toInteger(sequence[field], name.c_str());
  };
  Buffer buffer{get(object, 0), get(object, 1), get(object, 2),
                count > 3 ? get(object, 3) : 1};
  if (count > 4)
    buffer.fixedOffset = toOptional(object[4], name.c_str());
  if (count > 5)
    for (nb::handle gap : nb::object(object[5]))
      buffer.gaps.push_back({get(gap, 0), get(gap, 1)});
  return buffer;
}

static nb::dict packBuffers(nb::handle objects, nb::handle capacity,
                            nb::handle effort, nb::handle seed) {
  std::vector<Buffer> buffers;
  for (nb::handle object : objects)
    buffers.push_back(toBuffer(object, buffers.size()));
  if (std::optional<Defect> defect = findDefect(buffers))
    raise(
        PyExc_ValueError,
        "buffer " + std::to_string(defect->buffer) + ": " + defect->message +
            (defect->other ? " buffer " + std::to_string(*defect->other) : ""));

  Options options;
  options.capacity = toOptional(capacity, "capacity");
  if (options.capacity.value_or(0) < 0)
    raise(PyExc_ValueError, "capacity must not be negative");
  int64_t level = toOptional(effort, "effort").value_or(kDefaultEffort);
  if (level < 0 || level > kMaxEffort)
    raise(PyExc_ValueError,
          "effort must be 0 to " + std::to_string(kMaxEffort));
  options.effort = level;
  options.seed = toInteger(seed, "seed");
  bool isInterrupted = false;
  options.onProgress = [&](const Progress &) {
    nb::gil_scoped_acquire acquire;
    isInterrupted = isInterrupted || PyErr_CheckSignals() != 0;
    return !isInterrupted;
  };

  Plan plan;
  {
    nb::gil_scoped_release release;
    plan = pack(buffers, options);
  }
  if (isInterrupted)
    throw nb::python_error();
  if (!plan.hasLayout())
    raise(PyExc_ValueError, "the buffers need more than 2^61 bytes");
  nb::dict result;
  result["offsets"] = plan.offsets;
  result["height"] = plan.height;
  result["lower_bound"] = plan.lowerBound;
  result["status"] = toString(plan.status);
  result["fits"] = plan.fits();
  result["optimal"] = plan.isOptimal();
  return result;
}

//===----------------------------------------------------------------------===//
// Reports, from the form that they have in JSON
//===----------------------------------------------------------------------===//

static std::string getText(nb::handle object, const char *key) {
  return nb::str(nb::object(object[key])).c_str();
}

static int64_t getNumber(nb::handle object, const char *key) {
  return toInteger(object[key], key);
}

/// The op under `key`, which may be missing.
static OpLabel getOp(nb::handle object, const char *key) {
  nb::object op = object.attr("get")(key);
  return op.is_none() ? OpLabel()
                      : OpLabel{getText(op, "name"), getText(op, "location")};
}

static FitReport toFit(nb::handle object) {
  FitReport fit;
  fit.function = getText(object, "function");
  fit.budget = toOptional(object["budget"], "budget");
  fit.chosen = getNumber(object, "chosen");
  for (nb::handle point : nb::object(object["points"]))
    fit.points.push_back(
        {getNumber(point, "peak"), nb::cast<double>(point["extraIterations"]),
         nb::cast<double>(point["extraBytesMoved"]), getText(point, "method")});
  for (nb::handle op : nb::object(object["recomputed"]))
    fit.recomputed.push_back({{getText(op, "name"), getText(op, "location")},
                              getNumber(op, "size"),
                              getNumber(op, "runs")});
  for (nb::handle loop : nb::object(object["chunked"]))
    fit.chunked.push_back({getText(loop, "firstLocation"),
                           getText(loop, "lastLocation"),
                           getNumber(loop, "ops"), getNumber(loop, "chunks")});
  return fit;
}

static void addBuffer(ArenaReport &arena, nb::handle object) {
  Buffer buffer{getNumber(object, "lower"), getNumber(object, "upper"),
                getNumber(object, "size"), getNumber(object, "alignment")};
  arena.offsets.push_back(getNumber(object, "offset"));
  if (object.attr("get")("fixed").is(Py_True))
    buffer.fixedOffset = arena.offsets.back();
  for (nb::handle gap : object.attr("get")("gaps", nb::tuple()))
    buffer.gaps.push_back({getNumber(gap, "lower"), getNumber(gap, "upper"),
                           getNumber(gap, "windowLower"),
                           getNumber(gap, "windowUpper")});
  arena.buffers.push_back(std::move(buffer));
  arena.labels.push_back({getText(object, "name"), getText(object, "location"),
                          getOp(object, "firstUser"),
                          getOp(object, "lastUser")});
}

static std::string formatReport(const nb::dict &json,
                                const std::string &fileName) {
  std::optional<ReportFormat> format = getReportFormat(fileName);
  if (!format)
    raise(PyExc_ValueError, "the name of a report must end in .json, .csv or "
                            ".html, unlike '" +
                                fileName + "'");
  Report report;
  for (nb::handle object : nb::object(json["arenas"])) {
    ArenaReport &arena = report.arenas.emplace_back();
    arena.name = getText(object, "name");
    arena.location = getText(object, "location");
    arena.memory = getText(object, "memory");
    arena.note = getText(object, "note");
    arena.peakOp = getOp(object, "peakOp");
    arena.height = getNumber(object, "height");
    arena.lowerBound = getNumber(object, "lowerBound");
    arena.optimal = nb::cast<bool>(object["optimal"]);
    for (nb::handle buffer : nb::object(object["buffers"]))
      addBuffer(arena, buffer);
  }
  for (nb::handle object : nb::object(json["unplanned"]))
    report.unplanned.push_back(
        {getText(object, "function"), getText(object, "name"),
         getText(object, "location"), toOptional(object["size"], "size"),
         getText(object, "reason")});
  for (nb::handle object : nb::object(json["fits"]))
    report.fits.push_back(toFit(object));
  std::ostringstream text;
  writeReport(report, *format, text);
  return text.str();
}

void devmem::python::definePacking(nb::module_ &module) {
  module.def("pack", packBuffers, "buffers"_a, "capacity"_a.none(),
             "effort"_a.none(), "seed"_a.none());
  module.def("format_report", formatReport);
}
