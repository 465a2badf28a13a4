// What a back end does with work that it has no kernels for.
#include "plan/backend.hpp"

#include "plan/encode_task.hpp"

namespace wavelane {

void Backend::encode_file(EncodeTask& task, Sink& out) {
  for (; task.need() != Need::nothing; task.advance())
    task.need() == Need::survey ? survey(task.job(), task.survey()) : encode(task.job());
  const PreparedStream file = task.file();
  task.job().profile.time("write", [&] {
    out.begin(file.size);
    file.write(out);
  });
}

void Backend::encode(const EncodeJob& /*job*/) {
  fail(ErrorKind::device, describe(), " cannot encode; the CPU can");
}

void Backend::survey(const EncodeJob& job, Survey& /*out*/) { Backend::encode(job); }

void Backend::recode(const RecodeJob& /*job*/) {
  fail(ErrorKind::device, describe(), " cannot recode; the CPU can");
}

}  // namespace wavelane
