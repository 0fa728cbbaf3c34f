// For benchmark_python.py: time_embedder MODEL RATE
// Each line of its input names a file of float32 samples, and it prints the seconds that the
// library takes to embed them.

#include <cstring>
#include <iostream>

#include "mgc/core/progress.h"
#include "mgc/features/embedder.h"

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  mgc::Embedder embedder({.model = argv[1], .layers = "final"}, mgc::nn::select_device("cpu"));
  for (std::string path; std::getline(std::cin, path);) {
    const std::string bytes = mgc::read_file(path, 1 << 30);
    mgc::Recording recording{path, std::stoi(argv[2]),
                             std::vector<float>(bytes.size() / sizeof(float))};
    std::memcpy(recording.samples.data(), bytes.data(), bytes.size());
    const mgc::Stopwatch watch;
    embedder.embed(recording, mgc::Pool::none);
    std::cout << watch.seconds() << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
