// A code object's functions and instructions, from AMD's code object manager. Link `-lamd_comgr`.

#pragma once

#include <amd_comgr/amd_comgr.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

/// Each takes a call of comgr. If it fails, the first throws and the second returns an error.
#define THROW_COMGR(call) ::rocprofiler::sdk::codeobj::details::require(call);
#define RETURN_COMGR(call) \
    if ((call) != AMD_COMGR_STATUS_SUCCESS) return AMD_COMGR_STATUS_ERROR;

namespace rocprofiler::sdk::codeobj {
namespace details {

inline void require(amd_comgr_status_t status) {
    if (status == AMD_COMGR_STATUS_SUCCESS) return;
    const char *reason = "an unknown error";
    amd_comgr_status_string(status, &reason);
    throw std::runtime_error(std::string("comgr failed: ") + reason);
}

/// Without a size, it reads to the end.
inline std::vector<char> read_file(const std::string &path, uint64_t offset = 0,
                                   std::optional<uint64_t> size = {}) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    auto length = static_cast<uint64_t>(file.tellg());
    if (file && offset <= length && size.value_or(0) <= length - offset) {
        std::vector<char> bytes(size.value_or(length - offset));
        file.seekg(static_cast<std::streamoff>(offset));
        if (file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) return bytes;
    }
    throw std::runtime_error("cannot read a code object from " + path);
}

inline std::string without_percent_escapes(std::string text) {
    auto is_digit = [&](size_t at) { return std::isxdigit(static_cast<unsigned char>(text[at])); };
    for (size_t at = 0; at + 2 < text.size(); at++) {
        if (text[at] != '%' || !is_digit(at + 1) || !is_digit(at + 2)) continue;
        text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
    }
    return text;
}

/// `parameters` is like `#offset=4096&size=0x800`.
inline std::optional<uint64_t> parameter(std::string parameters, const std::string &name) {
    parameters.replace(0, 1, "&");
    size_t at = parameters.find('&' + name + '=');
    if (at == std::string::npos) return {};
    return std::stoull(parameters.substr(at + name.size() + 2), nullptr, 0);
}

}  // namespace details

namespace disassembly {

/// The bytes that a code object's `file://` URI names. It throws for any other kind.
class CodeObjectBinary {
public:
    CodeObjectBinary(std::string uri) : m_uri(std::move(uri)) {
        const std::string scheme = "file://";
        if (m_uri.rfind(scheme, 0) != 0) throw std::runtime_error(m_uri + " is no file's URI");
        size_t end = std::min(m_uri.find_first_of("#?"), m_uri.size());
        std::string path = m_uri.substr(scheme.size(), end - scheme.size());
        buffer = details::read_file(details::without_percent_escapes(path),
                                    details::parameter(m_uri.substr(end), "offset").value_or(0),
                                    details::parameter(m_uri.substr(end), "size"));
    }

    std::string m_uri;
    std::vector<char> buffer;
};

/// A function. Here and below, `faddr` is an offset in the ELF file and `vaddr` an address of it.
struct SymbolInfo {
    std::string name;
    uint64_t faddr = 0;
    uint64_t vaddr = 0;
    uint64_t mem_size = 0;
};

/// It keeps a copy of the bytes, and throws what comgr refuses. Use it from one thread at a time.
class DisassemblyInstance {
public:
    DisassemblyInstance(const char *bytes, uint64_t size) : DisassemblyInstance() {
        buffer.assign(bytes, bytes + size);
        details::require(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
        details::require(amd_comgr_set_data(data, size, buffer.data()));
        size_t length = 0;
        details::require(amd_comgr_get_data_isa_name(data, &length, nullptr));
        std::string isa(length, '\0');
        details::require(amd_comgr_get_data_isa_name(data, &length, isa.data()));
        auto ignore = [](uint64_t, void *) {};
        details::require(
            amd_comgr_create_disassembly_info(isa.c_str(), copy_bytes, keep_text, ignore, &info));
    }

    DisassemblyInstance(const DisassemblyInstance &) = delete;
    DisassemblyInstance &operator=(const DisassemblyInstance &) = delete;

    ~DisassemblyInstance() {
        if (info.handle) amd_comgr_destroy_disassembly_info(info);
        if (data.handle) amd_comgr_release_data(data);
    }

    /// Its text, and its size in bytes.
    std::pair<std::string, size_t> ReadInstruction(uint64_t faddr) {
        uint64_t size = 0;
        details::require(amd_comgr_disassemble_instruction(info, faddr, this, &size));
        return {last_instruction, size};
    }

    /// Every function, by its `vaddr`.
    std::map<uint64_t, SymbolInfo> &GetKernelMap() {
        details::require(amd_comgr_iterate_symbols(data, keep_function, this));
        return symbol_map;
    }

    std::optional<uint64_t> va2fo(uint64_t vaddr) const {
        uint64_t faddr = 0, length = 0;
        bool is_zeros = false;
        auto status = amd_comgr_map_elf_virtual_address_to_code_object_offset(data, vaddr, &faddr,
                                                                              &length, &is_zeros);
        if (status != AMD_COMGR_STATUS_SUCCESS || is_zeros) return {};
        return faddr;
    }

    std::vector<char> buffer;
    std::string last_instruction;
    amd_comgr_disassembly_info_t info{};
    amd_comgr_data_t data{};
    std::map<uint64_t, SymbolInfo> symbol_map;

private:
    // Delegating to this makes the destructor run if the other constructor throws.
    DisassemblyInstance() = default;

    static uint64_t copy_bytes(uint64_t faddr, char *to, uint64_t room, void *self) {
        const auto &bytes = static_cast<DisassemblyInstance *>(self)->buffer;
        if (faddr >= bytes.size()) return 0;
        uint64_t count = std::min<uint64_t>(room, bytes.size() - faddr);
        std::memcpy(to, &bytes[faddr], count);
        return count;
    }

    static void keep_text(const char *text, void *self) {
        static_cast<DisassemblyInstance *>(self)->last_instruction = text + std::strspn(text, " \t");
    }

    static amd_comgr_status_t keep_function(amd_comgr_symbol_t symbol, void *opaque) {
        auto *self = static_cast<DisassemblyInstance *>(opaque);
        auto get = [&](amd_comgr_symbol_info_t what, void *value) {
            return amd_comgr_symbol_get_info(symbol, what, value) == AMD_COMGR_STATUS_SUCCESS;
        };
        SymbolInfo function;
        amd_comgr_symbol_type_t type{};
        uint64_t length = 0;
        if (!get(AMD_COMGR_SYMBOL_INFO_TYPE, &type) ||
            !get(AMD_COMGR_SYMBOL_INFO_VALUE, &function.vaddr) ||
            !get(AMD_COMGR_SYMBOL_INFO_SIZE, &function.mem_size) ||
            !get(AMD_COMGR_SYMBOL_INFO_NAME_LENGTH, &length))
            return AMD_COMGR_STATUS_ERROR;
        function.name.resize(length);
        if (!get(AMD_COMGR_SYMBOL_INFO_NAME, function.name.data())) return AMD_COMGR_STATUS_ERROR;
        auto faddr = self->va2fo(function.vaddr);
        if (type == AMD_COMGR_SYMBOL_TYPE_FUNC && faddr) {
            function.faddr = *faddr;
            self->symbol_map[function.vaddr] = function;
        }
        return AMD_COMGR_STATUS_SUCCESS;
    }
};

}  // namespace disassembly
}  // namespace rocprofiler::sdk::codeobj
