// What a back end does with work that it has no kernels for.
#include "plan/backend.hpp"

namespace wavelane {

void Backend::encode(const EncodeJob& /*job*/) {
  fail(ErrorKind::device, describe(), " cannot encode; the CPU can");
}

void Backend::survey(const EncodeJob& job, Survey& /*out*/) { Backend::encode(job); }

void Backend::recode(const RecodeJob& /*job*/) {
  fail(ErrorKind::device, describe(), " cannot recode; the CPU can");
}

}  // namespace wavelane
