// Sorts blocks into groups, and lays out every range that the block kernels touch.
#include "gpu/block_list.hpp"

#include <cstring>

#include "coding/ht_refine.hpp"
#include "gpu/kernels/dialect.hpp"

namespace wavelane::gpu {

void BlockList::add(BlockItem item, const BlockTable& table, const Block& block) {
  const BlockCode& code = item.code;
  item.segments = recording_.input.add(packed_size(block, segment_count(code)));
  item.stream = recording_.work.add(block.bytes + 20);
  if (is_ht(code)) {
    const int quads = (code.width + 1) / 2 * ((code.height + 1) / 2);
    item.quads = recording_.work.add(sizeof(uint16_t) * (quads + ht_refine_scratch(code.width)));
  }
  charge_.reserve_more(jobs_, 1);
  jobs_.push_back({item, &table, &block});
}

ByteRange BlockList::seal(uint32_t group_capacity) {
  const uint64_t flags = recording_.bands.add(jobs_.size());
  for (size_t i = 0; i < jobs_.size(); ++i) jobs_[i].item.damaged = flags + i;

  const auto first_ht = std::partition(jobs_.begin(), jobs_.end(),
                                       [](const Job& job) { return !is_ht(job.item.code); });
  // Like shapes together, and the longest first.
  const auto key = [](const Job& job) {
    return uint64_t{shape_class(job.item.code)} << 48 | uint64_t{job.item.code.passes} << 32 |
           job.block->bytes;
  };
  for (const std::span<Job> jobs :
       {std::span<Job>(jobs_.begin(), first_ht), std::span<Job>(first_ht, jobs_.end())}) {
    std::sort(jobs.begin(), jobs.end(),
              [&](const Job& a, const Job& b) { return key(a) > key(b); });
    if (!jobs.empty()) record(jobs, group_capacity);
  }
  return {flags, flags + jobs_.size()};
}

void BlockList::record(std::span<const Job> jobs, uint32_t group_capacity) {
  constexpr size_t kJobsPerWriter = 256;
  const uint64_t items = recording_.input.add(jobs.size() * sizeof(BlockItem));
  for (size_t first = 0; first < jobs.size(); first += kJobsPerWriter) {
    const auto some = jobs.subspan(first, std::min(kJobsPerWriter, jobs.size() - first));
    recording_.writers.emplace_back(
        [=](uint8_t* input) { write(some, input + items + first * sizeof(BlockItem), input); });
  }

  // Lanes of a group wait for one another, so they share one only as far as the device is too
  // small to give each block its own. HT lanes seldom part ways, and gain from sharing sooner.
  const bool ht = is_ht(jobs[0].item.code);
  const auto lanes =
      std::min<int64_t>(ceil_div(int64_t(jobs.size()) * (ht ? 4 : 1), group_capacity), kGroupSize);
  std::vector<BlockGroup>& groups = groups_[ht ? 1 : 0];
  for (size_t i = 0; i < jobs.size(); ++i) {
    const BlockCode& code = jobs[i].item.code;
    if (i == 0 || groups.back().layout.count == lanes ||
        shape_class(code) != shape_class(jobs[i - 1].item.code)) {
      charge_.grow(groups, 1);
      groups.back().blocks = items + i * sizeof(BlockItem);
    }
    groups.back().layout.add(code);
  }

  const auto count = uint32_t(groups.size());
  if (ht) {
    recording_.launch("ht quads", KernelId::ht_quads, count, groups);
    recording_.commands.push_back({"ht magnitudes", KernelId::ht_magsgn, uint32_t(jobs.size()),
                                   items, uint32_t(jobs.size())});
    recording_.launch("ht refinement", KernelId::ht_finish, count, groups);
  } else {
    for (BlockGroup& group : groups) {
      group.state = recording_.work.add(sizeof(uint32_t) * group.layout.state_words());
    }
    recording_.launch("classic blocks", KernelId::classic, count, groups);
  }
}

void BlockList::write(std::span<const Job> jobs, uint8_t* items, uint8_t* input) {
  for (const auto& [item, table, block] : jobs) {
    std::memcpy(items, &item, sizeof item);
    items += sizeof item;
    table->pack_segments(*block, segment_count(item.code), input + item.segments);
  }
}

}  // namespace wavelane::gpu
