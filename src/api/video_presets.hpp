// The profiles of digital cinema and of the Interoperable Master Format.
#pragma once

#include "api/preset_draft.hpp"
#include "plan/encode_plan.hpp"

namespace wavelane {

void fill_cinema(const PresetDraft& draft);
void fill_imf(const PresetDraft& draft);
void fill_imf_ht(const PresetDraft& draft);

void limit_cinema(const EncodeOptions& options, EncodePlan& plan);
void limit_imf(const EncodeOptions& options, EncodePlan& plan);
void limit_imf_ht(const EncodeOptions& options, EncodePlan& plan);

}  // namespace wavelane
