// Photographs, text and a table, from local files and from MinIO on loopback with 30 ms added to each request.
#include "../../tests/remote/minio.hpp"
#include "image/photos.hpp"
#include "interop/table.hpp"
#include "support/harness.hpp"
#include "support/inputs.hpp"
#include "tokenizer/tokens.hpp"

#include <sluice/archive.hpp>
#include <sluice/image.hpp>
#include <sluice/interop/parquet.hpp>
#include <sluice/json.hpp>
#include <sluice/remote.hpp>
#include <sluice/tokenizer.hpp>

namespace {

/// Uploads the inputs, and gives the address that serves them slowly.
std::string serve(const std::string& folder) {
  static const test::minio store;
  static const test::server proxy([](test::exchange& each) {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    each.relay(store.port);
  });
  sl::configure_remote(test::minio::options(proxy.url()));
  for (const std::string& name : sl::list_files(folder))
    test::put("s3://data/public" + name.substr(folder.size()), sl::read_file(name));
  return proxy.url();
}

void add_photos(const std::string& folder, const bench::label& row) {
  const auto open = [](const std::string& shard) {
    return sl::tar_dataset(shard, sl::column<"image", std::string>("jpg"), sl::column<"label", std::int64_t>("cls"));
  };
  const auto images =
      sl::shard_files(folder + "/photos-*.tar", open, 0, 1) | sl::random_map(bench::augmentation(), {.seed = 1});
  bench::add_dataset(row, images | sl::batch(64, {.threads = row.threads}), bench::photo_digest);
}

}  // namespace

void bench::define_workload() {
  const std::string address = serve(input_folder());
  const sl::bpe_tokenizer tokenizer("s3://data/public/tokenizer.json", {.special_tokens_as_text = false});
  for (const int threads : {1, 2}) {
    for (const auto& [peer, folder] :
         {std::pair<std::string, std::string>{"sluice", "s3://data/public"}, {"local_files", input_folder()}}) {
      add_photos(folder, {"remote.photos", peer, 2048, threads});
      add_tokens(folder, tokenizer, {"remote.tokens", peer, 0, threads});
      add_table(folder, {"remote.parquet", peer, 2'000'000, threads});
    }
  }
  // The peers need the server too, so they are run from here.
  // NOLINTBEGIN(cert-env33-c, concurrency-mt-unsafe)
  const char* const peers = std::getenv("SLUICE_REMOTE_PEERS");
  if (peers != nullptr && std::system(("SLUICE_SERVER=" + address + ' ' + peers).c_str()) != 0)
    throw std::runtime_error("the peers failed");
  // NOLINTEND(cert-env33-c, concurrency-mt-unsafe)
}
