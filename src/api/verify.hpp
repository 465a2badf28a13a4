// Decodes what an encoder has made, and compares it with the picture.
#pragma once

#include "packets/assembler.hpp"
#include "plan/encode_job.hpp"

namespace wavelane {

/// The PSNR of the first `layers` of `stream` (0 for all): infinite only if no sample differs.
/// `original` is the job's picture on the host, and is not used if that comes in rows.
double measure_psnr(const PreparedStream& stream, int layers, const EncodeJob& job,
                    const ImageView& original);

}  // namespace wavelane
