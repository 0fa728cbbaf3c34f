#pragma once
// What the words in the name of a file or a folder say. Names are given as their `name_key`.

#include <string_view>
#include <vector>

namespace mgc {

/// The tracks that a file may have been made from, the nearest first: "x_3_pitch+2" gives "x_3"
/// and "x", and "x_3_clip7" only "x_3".
std::vector<std::string_view> origins_of(std::string_view stem);

/// Whether it is only a word such as "track" or "file", which numbered names begin with.
bool is_generic_name(std::string_view stem);
/// Whether the folder sorts files by what was done to them, as "wav", "augmented" and "pitch_2" do.
bool is_variant_folder(std::string_view folder);
/// Such as "train" or "fold3".
bool is_split_folder(std::string_view folder);
/// Such as "CD1" or "Disc 2".
bool is_disc_folder(std::string_view folder);

}  // namespace mgc
