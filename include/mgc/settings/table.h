#pragma once
// The table of settings. Each row becomes a field of an Experiment, a flag, a key of config files,
// a sweep's list, a key of the results, a report's label, and a part of its stage's cache key.
//
//     ROW(stage, type, name, default, help, further members of Setting...)

// clang-format off
#define MGC_DATA_SETTINGS(ROW) \
  ROW(data, std::string, path, "", "A folder with a subfolder for each genre, a CSV manifest, FMA, ISMIR 2004, MagnaTagATune or MTG-Jamendo", .key = "data") \
  ROW(data, std::string, labels, "", "For audio, where the genres are: folders (the default) or tags. For embeddings made elsewhere, a CSV of track,label [FEATURES/labels.csv]") \
  ROW(data, bool, multi_label, false, "A track may have several genres: a label such as rock;pop, or a table's rows of one id") \
  ROW(data, int, min_tracks, 0, "Leave out the genres with fewer tracks", .range = {{0, 1e6}}) \
  ROW(data, int, top_tags, 0, "In tagging: keep only so many of the commonest tags, and every track; 0 is all, but for MagnaTagATune 50", .range = {{0, 1e6}}) \
  ROW(data, std::string, groups, "auto", "What stays in one fold beyond repeated recordings: auto (songs, albums, artists and groups), none, or a CSV of track,group") \
  ROW(data, std::string, subset, "", "FMA's small, medium, large or full", .choices = {"small", "medium", "large", "full"}, .input = Input::audio) \
  ROW(data, bool, skip_bad, false, "Leave out files that cannot be used, and record them", .input = Input::audio) \
  ROW(data, std::string, test, "", "Another dataset to test on, after training on all of the first", .input = Input::audio) \
  ROW(data, std::string, genre_map, "", "A CSV of from,to that renames genres; an empty `to` leaves one out", .input = Input::audio) \
  ROW(data, std::string, label, "", "In a table: the column of genres [label, genre or track_genre]", .input = Input::table, .commas = Commas::text) \
  ROW(data, std::string, id, "", "In a table: the column that names each row's track [found by its name]", .input = Input::table, .commas = Commas::text) \
  ROW(data, std::string, group, "", "In a table: a column, such as the artist, whose rows stay together [group]", .input = Input::table, .commas = Commas::text) \
  ROW(data, std::string, drop, "", "In a table: columns that are no features", .input = Input::table, .commas = Commas::list) \
  ROW(data, std::string, keep, "", "In a table: columns that are features, although mgc would leave them out", .input = Input::table, .commas = Commas::list) \
  ROW(data, std::string, categories, "", "In a table: columns that are categories, although they hold numbers", .input = Input::table, .commas = Commas::list) \
  ROW(data, std::string, exclude_labels, "", "In a table: genres to leave out", .input = Input::table, .commas = Commas::list)

// GTZAN's longest track has 30.65 s, and so fits the default window. The layers share one pass
// through the encoder, so they count for the head.
#define MGC_FEATURE_SETTINGS(ROW) \
  ROW(features, std::string, model, "", "A short name, a hub id, a checkpoint folder, a TorchScript file, embeddings made elsewhere, handcrafted, waveform, stft or logmel", .input = Input::audio, .plural = "models") \
  ROW(head, std::string, layers, "", "A list such as 2,5,final or 0-4, or all; a head reads 2+5, 0-4+ or all+ side by side [final; of a store, all]", .commas = Commas::list) \
  ROW(features, double, window, 31, "The most seconds to encode in one pass; some models take fewer", .range = {{0.1, 600}}, .input = Input::audio) \
  ROW(features, double, max_seconds, 0, "Hear only so much of each track, from its start; 0 is all", .range = {{0, 1e6}}, .input = Input::audio) \
  ROW(features, double, clip, 0, "For handcrafted: seconds in a segment; 0 is the whole track", .range = {{0, 600}}, .input = Input::audio) \
  ROW(features, bool, ast_first_window, false, "AST as published: the first window alone, with all its tokens", .input = Input::audio, .deviation = {"true", "AST hears only the first 10.24 s of a track"}) \
  ROW(features, std::string, resampler, "auto", "libsamplerate, soxr (as librosa) or soxr-steep; auto goes by the model and the precision", .choices = {"auto", "libsamplerate", "soxr", "soxr-steep"}, .input = Input::audio) \
  ROW(features, std::string, precision, "exact", "exact is float32 throughout; fast multiplies matrices in 8 or 16 bits, and stores 16", .choices = {"exact", "fast"})

#define MGC_HEAD_SETTINGS(ROW) \
  ROW(head, std::string, name, "mlp", "mlp, paper-mlp, marble-mlp, logreg, knn, svm, naive-bayes, tree, forest, xgboost, ensemble, average, search, layer-sum, stats-pool, attentive-pool, cross-attention, finetune, or a network such as choi-crnn, with options as in forest:trees=1000:depth=10", .key = "head", .plural = "heads", .deviation = {"paper-mlp", "a third hidden layer and batch norm, which the paper's text omits"}) \
  ROW(head, std::string, pool, "none", "Reduce a track's segments to one row: none, mean or meanstd", .choices = {"none", "mean", "meanstd"}) \
  ROW(head, int, pieces, 1, "With --pool: cut each track into this many, and pool each", .range = {{1, 10'000}}) \
  ROW(head, std::string, fuse, "none", "Further models or stores to read side by side, as in handcrafted+wavlm-large#10") \
  ROW(head, std::string, scale, "auto", "standard or none; auto standardises all but an encoder's frames under mlp and paper-mlp", .choices = {"auto", "standard", "none"}) \
  ROW(head, int, taxonomy, 0, "Merge the genres into this many classes, by Ward clustering; 0 does not", .range = {{0, 1000}}) \
  ROW(head, std::string, augment, "none", "Also train on degraded copies, as in white:10 or pink:0..20x3; see --conditions", .commas = Commas::repeated)

// The defaults are those of the paper's text, and a head may have its own.
#define MGC_ADAM_SETTINGS(ROW) \
  ROW(head, int, epochs, 200, "The most epochs [the head's own; for mlp 200]", .range = {{1, 1e6}}) \
  ROW(head, int, patience, 30, "Stop after this many epochs with no gain on the validation tracks [for mlp 10]", .range = {{1, 1e6}}) \
  ROW(head, int, batch_size, 1500, "Segments in each step [for mlp 1500]", .range = {{1, 1e6}}) \
  ROW(head, double, learning_rate, 0.001, "Adam's step size [for mlp 0.001]", .range = {{1e-9, 10}}) \
  ROW(head, double, dropout, 0.4, "The share of hidden units to drop [for mlp 0.4]", .range = {{0, 0.99}}) \
  ROW(head, int, epoch_size, 0, "Segments that an epoch draws, with half as many to validate; 0 is all [0]", .range = {{0, 1e9}}) \
  ROW(head, bool, double_softmax, false, "As published: the loss applies softmax twice", .deviation = {"true", "the loss applies softmax twice"}) \
  ROW(head, bool, test_in_training_mode, false, "As published: test with dropout on, and batch norm on the test fold's statistics", .deviation = {"true", "tested with dropout on, and batch norm on the test fold's own statistics"})

#define MGC_PROTOCOL_SETTINGS(ROW) \
  ROW(head, std::string, split, "3fold", "3fold, paper, fault-filtered, official, kfold:10, kfold:10x3, shuffled:5, holdout:80/20, holdout:70/15/15, a CSV of track,fold, or a folder of train, valid and test lists", .plural = "splits", .deviation = {"paper", "the published folds, with identical recordings and artists on both sides"}) \
  ROW(head, int, train_size, 0, "Train on only so many tracks of each genre, and test on the same tracks as ever; 0 is all", .range = {{0, 1e6}}) \
  ROW(head, bool, validate, false, "Hold out validation tracks for any head, so that a layer, vote or head can be selected") \
  ROW(head, uint64_t, seed, 0, "Seeds the head and the folds", .plural = "seeds") \
  ROW(degradations, std::string, conditions, "clean", "Also test under these, as in white:20,white:0,gain:-6+lowpass:4000. They are white, pink or noise (SNR in dB), gain, clipping, lowpass, pitch, stretch, time-mask and freq-mask", .commas = Commas::list, .alias = "condition") \
  ROW(degradations, std::string, noise_dir, "", "The recordings that `noise` mixes in") \
  ROW(degradations, uint64_t, noise_seed, 0, "Seeds the degradations")
// clang-format on
