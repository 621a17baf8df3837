/* Hands the libraries a message that has been freed. */
#include <stdlib.h>
#include <string.h>

void roctxMarkA(const char* message);

int main(void) {
    char* volatile message = strdup("gone");
    free(message);
    roctxMarkA(message);
    return 0;
}
