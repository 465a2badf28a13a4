// The decode command.
#include "commands.hpp"
#include "console.hpp"
#include "jobs.hpp"
#include "pictures/writer.hpp"

namespace wavelane::cli {
namespace {

namespace fs = std::filesystem;

/// Keeps one decoder, with its memory and its device, for all the files.
class Converter {
 public:
  Converter(const Jobs& jobs, const Arguments& arguments, Profile& profile)
      : writing_{jobs.format, arguments.tiff_tile, arguments.options.threads,
                 arguments.options.limits},
        options_(arguments.options),
        guard_(jobs.inputs),
        profile_(profile) {
    options_.layout = pictures::best_layout(writing_.format);
    guard_.check(arguments.profile_file);
    if (arguments.tiff_tile && jobs.format != pictures::FileFormat::tiff)
      throw UsageError("--tiff-tile is for TIFF output");
  }

  void convert(const fs::path& input, const fs::path& output) {
    const Image image = pictures::open_image(input, options_.limits);
    // Whatever rules out this output is found before the time goes into decoding.
    const Shape shape = image.shape(options_);
    pictures::Notes notes;
    const pictures::Annotations annotations = pictures::annotations_of(image, options_, notes);
    std::ranges::move(pictures::check_writable(shape, annotations, writing_.format),
                      std::back_inserter(notes));
    for (const fs::path& file : pictures::output_files(output, writing_.format, shape))
      guard_.check(file);

    pictures::PictureWriter writer(shape, annotations, output, writing_);
    const Report report = decode(image, writer);
    profile_.add(report);
    warn(input, decode_warnings(shape, report));
    warn(input, notes);
    profile_.time("commit", [&] { writer.commit(); });
  }

 private:
  Report decode(const Image& image, pictures::PictureWriter& writer) {
    WorkBar bar;
    DecodeOptions options = options_;
    options.progress = bar.callback();
    if (writer.takes_bands()) return decoder_.decode(image, options, writer);
    const Picture picture = decoder_.decode(image, options);
    profile_.time("write rows", [&] {
      writer.write({0, row_count(picture.shape())}, picture.view());
    });
    return picture.report;
  }

  pictures::WriteOptions writing_;
  DecodeOptions options_;
  InputGuard guard_;
  Profile& profile_;
  Decoder decoder_;
};

}  // namespace

bool run_decode(const Arguments& arguments, Profile& profile) {
  const Jobs jobs = plan_jobs(arguments);
  Converter converter(jobs, arguments, profile);
  return run_jobs(jobs, std::bind_front(&Converter::convert, &converter));
}

}  // namespace wavelane::cli
