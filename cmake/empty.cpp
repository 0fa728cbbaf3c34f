// Gives the target that holds the precompiled LibTorch headers something to compile.
