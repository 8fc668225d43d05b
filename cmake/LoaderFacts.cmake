# Writes the header of compiler/Loader.cpp to OUTPUT.
file(SHA256 "${INPUT}" hash)
file(WRITE "${OUTPUT}" "#define FERRY_CLANG_VERSION ${VERSION}\n#define FERRY_COMPILER_HASH \"${hash}\"\n")
