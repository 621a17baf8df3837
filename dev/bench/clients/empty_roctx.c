// The least that two calls into a shared library can cost.
int roctxRangePushA(const char* message) {
    (void)message;
    return 0;
}

int roctxRangePop(void) {
    return 0;
}
