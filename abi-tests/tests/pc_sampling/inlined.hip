// The test knows the numbers of these lines.

__attribute__((device)) static float inner(float x) { return x * x; }

__attribute__((device)) static float outer(float x) {
    return __builtin_floorf(inner(x));
}

extern "C" __attribute__((global)) void kernel(float* data) {
    data[0] = outer(data[1]);
}
