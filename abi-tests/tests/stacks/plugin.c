// A library that is on the stack of a launch. NAME and ROOM tell its builds apart.

__attribute__((noinline)) static void NAME(void (*function)(void)) {
    volatile char room[ROOM];
    room[0] = 0;
    function();
    room[1] = room[0];
}

// gcc aligns this frame through a register, and describes that with expressions.
void enter(void (*function)(void)) {
    volatile int size = 32;
    _Alignas(64) volatile char aligned[64];
    volatile char varying[size];
    aligned[0] = varying[0] = 0;
    NAME(function);
    aligned[1] = aligned[0] + varying[0];
}

#ifdef FUTURE_PYTHON
void *PyGILState_GetThisThreadState(void) { return (void *) 8; }
const char *Py_GetVersion(void) { return "3.99.0 (main)"; }
int Py_IsInitialized(void) { return 1; }
int PyCode_Addr2Line(void) { return 1; }
#endif
