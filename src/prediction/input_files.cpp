#include "mgc/prediction/input_files.h"

#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/io/folders.h"

namespace mgc {
namespace {

using Input = Predictor::Input;

Json records_of(const Predictor& predictor, const fs::path& file,
                const std::optional<Listening>& timeline) {
  const Input input = predictor.input();
  const char* wanted = input == Input::audio   ? "audio"
                       : input == Input::table ? "CSV with the columns of its table"
                                               : "embeddings in .npy or safetensors files";
  if (fs::is_directory(file)) throw InputError("{} holds no {}.", file.string(), wanted);
  if (input != Input::audio && has_audio_extension(file))
    throw InputError("{} is audio, and this model was not trained on audio. It takes {}.",
                     file.string(), wanted);
  Json records = Json::array();
  if (timeline) {
    const HeardFile heard(file);
    records.emplace_back(predictor.classify(heard))["file"] = file.string();
    records[0]["timeline"] = draw_up_timeline(predictor, heard, *timeline);
    return records;
  }
  for (const auto& [name, decision] :
       input == Input::table ? predictor.classify_rows(file)
                             : std::vector{std::pair{file.string(), predictor.classify(file)}})
    records.emplace_back(decision)["file"] = name;
  return records;
}

}  // namespace

std::vector<fs::path> find_inputs(const Predictor& predictor,
                                  const std::vector<std::string>& arguments) {
  const auto is_wanted = [&](const fs::path& file) {
    return predictor.input() == Input::audio        ? is_audio_file(file)
           : predictor.input() == Input::embeddings ? is_embedding_file(file)
                                                    : extension_of(file) == ".csv";
  };
  return expand_folders(arguments, is_wanted);
}

size_t classify_files(const Predictor& predictor, const std::vector<fs::path>& files,
                      const std::optional<Listening>& timeline,
                      const std::function<void(const Json&)>& take) {
  std::mutex mutex;
  std::map<int64_t, Json> waiting;
  int64_t next = 0;
  size_t failures = 0;
  parallel_jobs(std::ssize(files), predictor.files_at_once(), [&](int64_t index) {
    Json records;
    try {
      records = records_of(predictor, files[index], timeline);
    } catch (const InputError& error) {
      log_message(LogLevel::error, error.what());
    }
    const std::lock_guard lock(mutex);
    if (records.is_null()) ++failures;
    waiting[index] = std::move(records);
    while (const auto ready = waiting.extract(next)) {
      ++next;
      for (const Json& record : ready.mapped()) take(record);
    }
  });
  return failures;
}

}  // namespace mgc
