// file BYTES: writes that much to a new file, in pieces as large as the command's.
#include <fcntl.h>
#include <unistd.h>

#include "report.h"
#include "tool.h"

int main(int argc, char** argv) {
    static char piece[256 << 10];
    CHECK(argc != 2);
    report("returned", now_ns());
    int file = open("out", O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (size_t left = atol(argv[1]); left > 0;) {
        ssize_t written = write(file, piece, left < sizeof piece ? left : sizeof piece);
        CHECK(written <= 0);
        left -= written;
    }
}
