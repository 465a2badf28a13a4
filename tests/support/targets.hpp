// Every way that this build and this machine can run a decode.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plan/backend.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane::test {

class Target {
 public:
  Target(std::string name, std::unique_ptr<Backend> backend, int threads)
      : name_(std::move(name)), backend_(std::move(backend)), threads_(threads) {}

  const std::string& name() const { return name_; }
  bool is_gpu() const { return name_ == "cuda" || is_emulated(); }
  bool is_emulated() const { return name_ == "emulated"; }
  Backend& backend() const { return *backend_; }

  Report decode(const Image& image, DecodeOptions options, const ImageView& out) const;
  Picture decode(const Image& image, const DecodeOptions& options) const;

 private:
  std::string name_;
  std::unique_ptr<Backend> backend_;
  int threads_;
  std::unique_ptr<BufferPool> pool_ = std::make_unique<BufferPool>();
};

/// Each instruction set on one thread and on three, the best first; then the emulated GPU, and CUDA
/// if there is a GPU. With WAVELANE_REQUIRE_CUDA set, it is an error if there is none.
const std::vector<Target>& targets();

}  // namespace wavelane::test
