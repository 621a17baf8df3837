/* Stands for any program into which the loader puts no library. */

int main(void) {
    return 0;
}
