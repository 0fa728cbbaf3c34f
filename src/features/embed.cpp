#include "mgc/features/embed.h"

#include <fmt/ranges.h>

#include <ranges>

#include "mgc/audio/decoder.h"
#include "mgc/core/text.h"
#include "mgc/features/embedder.h"
#include "mgc/io/csv.h"
#include "mgc/io/folders.h"
#include "mgc/io/outputs.h"
#include "mgc/io/safetensors.h"

namespace mgc {
namespace {

// NumPy's own header differs in its blanks and commas, which is how mgc knows its files.
const std::string npy_start = "{'descr':'<f4','fortran_order':False,'shape':";

bool is_own_matrix(const fs::path& file) {
  if (extension_of(file) == ".csv") return begins_like(R"(file,layer_\w+_mean_0\b)")(file);
  if (extension_of(file) == ".npy")
    return InputFile(file).read_text(10, npy_start.size()) == npy_start;
  return is_own_tensor_file(file) && !SafetensorsFile(file).metadata("mgc_embed").empty();
}

void require_writable(const fs::path& out) {
  if (!std::ranges::contains(Row{".npy", ".safetensors", ".csv"}, extension_of(out)))
    throw InputError("--out must end in .npy, .safetensors or .csv, and {} does not.",
                     out.string());
  require_replaceable(out, {"a matrix of `mgc embed`", is_own_matrix});
  if (extension_of(out) != ".csv")
    require_replaceable(names_beside(out),
                        {"the names of its rows", [&](auto&) { return fs::exists(out); }});
  prepare_output_folder(fs::absolute(out).parent_path());
}

std::vector<fs::path> list_audio(const std::vector<std::string>& arguments) {
  std::vector<fs::path> files = expand_folders(arguments, is_audio_file);
  for (const fs::path& file : files) {
    if (fs::is_directory(file)) throw InputError("{} holds no audio.", file.string());
    if (!is_utf8(file.string()) || file.string().find_first_of("\r\n") != std::string::npos)
      throw InputError("{} has a name that is not one line of UTF-8. Rename it.", file.string());
  }
  return files;
}

std::string npy_header(MatrixSize size) {
  std::string header = fmt::format("{}({},{})}}", npy_start, size.rows, size.width);
  header.resize(117, ' ');  // so that the values start at byte 128
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n';
}

// `read_lines` would take some names for a comment or a quotation.
std::string as_line(const std::string& name) {
  return (std::string_view("#\"' ").contains(name.front()) ? "./" : "") + name + '\n';
}

}  // namespace

MatrixSize embed_files(const EmbedRequest& request, nn::Device device) {
  require_writable(request.out);
  const std::vector<fs::path> audio = list_audio(request.audio);
  // A faulty checkpoint should show before the audio is decoded.
  Embedder embedder(request.features, device);
  const ExtractorFacts& facts = embedder.facts();
  const Dataset dataset = embedder.screen(audio, request.skip_bad);

  Row header{"file"};
  std::map<Layer, size_t> first_columns;
  for (const Layer layer : embedder.layers()) {
    first_columns[layer] = header.size() - 1;
    for (const std::string& moment :
         request.pool == Pool::mean ? Row{"mean"} : Row{"mean", "std"}) {
      for (int64_t column = 0; column < facts.width_of(layer); ++column)
        header.push_back(fmt::format("layer_{}_{}_{}", layer.name(), moment, column));
    }
  }
  const MatrixSize size{std::ssize(dataset.tracks), std::ssize(header) - 1};
  require_disk_space(fs::absolute(request.out).parent_path(), size.bytes(), "the embeddings");
  std::vector<float> values(static_cast<size_t>(size.rows * size.width));
  embedder.embed(dataset, request.pool, [&](size_t track, Layer layer, std::span<const float> row) {
    std::ranges::copy(row, &values[track * size.width + first_columns.at(layer)]);
  });

  std::list<AtomicFile> files;
  const auto append = [&](const auto& bytes) {
    files.back().append(std::as_bytes(std::span(bytes)));
  };
  if (extension_of(request.out) == ".csv") {
    files.emplace_back(request.out);
    append(csv_line(header));
    for (const auto& [track, row] :
         std::views::zip(dataset.tracks, values | std::views::chunk(size.width)))
      append(fmt::format("{},{}\n", trim(csv_line({track.source})), fmt::join(row, ",")));
  } else {
    files.emplace_back(names_beside(request.out));
    for (const Track& track : dataset.tracks) append(as_line(track.source));
    files.emplace_back(request.out);
    if (extension_of(request.out) == ".npy") {
      append(npy_header(size));
      append(values);
    } else {
      StoredTensors matrix;
      matrix[features_tensor] = {{size.rows, size.width}, std::move(values)};
      write_safetensors(files.back(), matrix, {{"mgc_format", "1"}, {"mgc_embed", facts.model}});
    }
  }
  AtomicFile::commit_together(files);
  return size;
}

}  // namespace mgc
