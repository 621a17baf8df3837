/* A program that knows nothing of tools. */
void roctxMarkA(const char* message);

int main(void) {
    for (int i = 0; i < 3; i++) roctxMarkA("mark");
    return 0;
}
