// glibc has this from 2.38 on. Libraries of MPI, which Debian's PyTorch links, need it to load.
#include <stdio.h>

size_t strlcpy(char* to, const char* from, size_t room) {
    return snprintf(to, room, "%s", from);
}
