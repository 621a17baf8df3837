// Lists the instructions of a code object with the headers of `cxx/codeobj`.

#include <rocprofiler-sdk/cxx/codeobj/code_printing.hpp>

#include <cassert>

using namespace rocprofiler::sdk::codeobj::disassembly;

template <typename Work>
static bool throws(Work work) {
    try {
        work();
    } catch (const std::exception &) {
        return true;
    }
    return false;
}

/// The arguments are the path of a code object, and a URI of the same bytes.
int main(int, char **arguments) {
    constexpr uint64_t size = 1 << 20;
    std::vector<char> bytes = CodeObjectBinary(arguments[2]).buffer;
    CodeobjAddressTranslate code;
    code.addDecoder(arguments[1], 1, 1 * size, size);
    code.addDecoder(arguments[2], 2, 2 * size, size);
    code.addDecoder(bytes.data(), bytes.size(), 3, 3 * size, size);
    assert(code.getSymbolMap().size() == 3 * code.getSymbolMap(1).size());

    for (const auto &[start, function] : code.getSymbolMap(1)) {
        assert(function.name == code.getSymbolName(2 * size + start));
        for (uint64_t at = start; at < start + function.mem_size; at += code.get(1, at)->size) {
            auto found = code.get(1, at);
            for (marker_id_t id : {2, 3}) {
                auto same = code.get(0, id * size + at);
                assert(same->inst == found->inst && same->comment == found->comment);
                assert(same->codeobj_id == id && same->ld_addr == id * size + at);
            }
            std::cout << at << '\t' << found->inst << '\t' << found->comment << '\n';
        }
    }

    assert(code.removeDecoder(2) && !code.removeDecoder(2));
    assert(!code.get(2, 0) && !code.get(1, size - 4) && !code.getSymbolName(0));
    assert(throws([&] { code.get(2 * size); }));
    assert(throws([&] { code.addDecoder("no code object", 14, 4, 0, size); }));
    assert(throws([&] { code.addDecoder("memory://1#offset=8&size=8", 4, 0, size); }));
    assert(throws([&] { CodeObjectBinary(std::string("file://") + arguments[1] + "#size=0xfffffff"); }));
}
