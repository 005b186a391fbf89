#include "runner/runner.hpp"

#include <algorithm>

#include "calibration/assess.hpp"
#include "core/rows.hpp"
#include "runner/provenance.hpp"
#include "runner/signals.hpp"
#include "runner/unfinished.hpp"

namespace gpuprobe {
namespace {

void require_some_row(const Table& table) {
    const auto reasons = table.texts(reason_column);
    if (std::ranges::none_of(reasons, &std::string::empty)) {
        throw unsupported("this GPU can measure none of the rows: " +
                          row_text(table, axis_names(table), 0) + " " + reasons.front());
    }
}

}  // namespace

void Runner::announce() const {
    if (const auto folder = destination_.folder()) {
        const SignalsHeld held;
        for (const Job& job : work_->jobs) {
            Unfinished::starting(job, settings_.device_index).write_in(*folder);
        }
    }
}

Result Runner::measure(const Job& job) {
    if (no_gpu_) {
        throw Error(*no_gpu_);
    }
    if (!worker_) {
        worker_ = std::make_unique<WorkerProcess>(settings_.timeout_s);
    }
    worker_->start(job, settings_.device_index, &job == &work_->jobs.back());

    // The model runs while the worker starts CUDA.
    Result result;
    result.probe = job.probe->name;
    result.params = job.params;
    result.environment = current_environment();
    result.table = job.probe->plan(job.params, job.probe->columns);
    job.probe->predict(job.params, result.table);

    worker_->collect(result);
    require_some_row(result.table);
    return result;
}

Finished Runner::run(const Job& job) {
    Finished finished{{job.name, job.probe->name}};
    Outcome& outcome = finished.outcome;
    try {
        Result result = measure(job);
        try {
            assess(*job.probe, result, settings_.baselines);
        } catch (const Error& error) {
            // A baseline that does not suit the probe must not cost the measurement.
            outcome.fail(error);
            assess(*job.probe, result, {});
        }
        outcome.calibration = result.calibration;
        outcome.code = worse(outcome.code, exit_code_of(result.calibration, settings_.strict));
        const SignalsHeld held;
        outcome.path = destination_.save(job.name, finished.result.emplace(std::move(result)));
        settle_note(job, std::nullopt);
    } catch (const std::exception& exception) {
        const Error error = as_error(exception);
        worker_.reset();
        const bool cannot_run = error.cause() == unsupported_cause;
        if (cannot_run && !work_->single) {
            outcome.skip(error, settings_.strict);
        } else {
            outcome.fail(error);
        }
        if (error.code() == Exit::no_gpu && !cannot_run) {
            no_gpu_ = error;
        }
        settle_note(job, error);
    }
    return finished;
}

/// Removes the job's note, or puts the error into it.
void Runner::settle_note(const Job& job, const std::optional<Error>& error) const {
    const auto folder = destination_.folder();
    if (!folder) {
        return;
    }
    Unfinished note = Unfinished::starting(job, settings_.device_index);
    if (!error) {
        std::error_code ignored;
        fs::remove(note.path_in(*folder), ignored);
        return;
    }
    note.error = *error;
    try {
        note.write_in(*folder);
    } catch (const Error&) {  // NOLINT(*-empty-catch): the note from before the run stands
    }
}

}  // namespace gpuprobe
