// Prints each file below a folder with its first line, as C++ programs find them.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

int main(int, char** arguments) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(arguments[1])) {
        if (!std::filesystem::is_regular_file(entry.path())) continue;
        std::string line;
        std::getline(std::ifstream(entry.path()), line);
        std::cout << entry.path().string() << ' ' << line << '\n';
    }
}
