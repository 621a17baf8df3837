/* Opens and closes the libraries that it is given, in every order, each order in a new process. The
 * first is a roctx library, through which it then makes three markers. It links none of them. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void* must_open(const char* name) {
    void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) fprintf(stderr, "%s\n", dlerror()), exit(1);
    return library;
}

static void load_and_mark(const char* roctx, char** names, int count) {
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < count; i++) dlclose(must_open(names[i]));
        void* library = must_open(roctx);
        ((void (*)(const char*)) dlsym(library, "roctxMarkA"))("mark");
        if (dlerror()) exit(2);
        dlclose(library);
    }
    exit(0);
}

static void permute(const char* roctx, char** names, int fixed, int count) {
    if (fixed == count) {
        int status = -1;
        pid_t child = fork();
        if (child == 0) load_and_mark(roctx, names, count);
        if (waitpid(child, &status, 0) != child || status != 0) exit(1);
    }
    for (int i = fixed; i < count; i++) {
        char *first = names[fixed], *chosen = names[i];
        names[fixed] = chosen, names[i] = first;
        permute(roctx, names, fixed + 1, count);
        names[fixed] = first, names[i] = chosen;
    }
}

int main(int argc, char** argv) {
    permute(argv[1], argv + 1, 0, argc - 1);
    return 0;
}
