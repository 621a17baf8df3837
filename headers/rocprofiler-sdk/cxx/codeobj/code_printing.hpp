// The instruction and the source line of a sampled program counter. Link `-lamd_comgr -ldw`.
//
//     CodeobjAddressTranslate code;
//     code.addDecoder(load.uri, load.code_object_id, load.load_delta, load.load_size);
//     auto found = code.get(sample.pc.code_object_id, sample.pc.code_object_offset);
//     std::cout << found->inst << " at " << found->comment;

#pragma once

#include <rocprofiler-sdk/cxx/codeobj/disassembly.hpp>
#include <rocprofiler-sdk/cxx/codeobj/segment.hpp>

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace rocprofiler::sdk::codeobj {
namespace disassembly {

using marker_id_t = segment::marker_id_t;

struct Instruction {
    /// In `comment`, what comes before each place that the code is inlined at.
    static constexpr std::string_view separator = " -> ";

    Instruction() = default;
    Instruction(std::string &&text, size_t bytes) : inst(std::move(text)), size(bytes) {}

    std::string inst;
    /// `file:line`, innermost first. It is empty without debug information.
    std::string comment;
    uint64_t faddr = 0;
    uint64_t vaddr = 0;
    size_t size = 0;
    /// Where it is loaded.
    uint64_t ld_addr = 0;
    marker_id_t codeobj_id = 0;
};

}  // namespace disassembly

namespace details {

using SourceLines = std::map<segment::address_range_t, std::string>;

/// Code that has no line of its own goes with the line before it.
inline void add_lines(Dwarf_Die &unit, SourceLines &lines) {
    Dwarf_Lines *rows = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&unit, &rows, &count) != 0) return;
    std::string place;
    for (size_t index = 0; index + 1 < count; index++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, index);
        Dwarf_Addr start = 0, end = 0;
        int line = 0;
        bool is_past_code = false;
        dwarf_lineaddr(row, &start);
        dwarf_lineaddr(dwarf_onesrcline(rows, index + 1), &end);
        dwarf_lineno(row, &line);
        dwarf_lineendsequence(row, &is_past_code);
        const char *file = dwarf_linesrc(row, nullptr, nullptr);
        if (file && line != 0) place = file + (':' + std::to_string(line));
        if (is_past_code) place.clear();
        if (!place.empty() && start < end) lines[{start, end - start, 0}] = place;
    }
}

/// Appends, to each line that is inlined under `entry`, the place of the call.
inline void add_callers(Dwarf_Die &entry, Dwarf_Files *files, SourceLines &lines) {
    Dwarf_Die child;
    for (int end = dwarf_child(&entry, &child); !end; end = dwarf_siblingof(&child, &child))
        add_callers(child, files, lines);
    if (dwarf_tag(&entry) != DW_TAG_inlined_subroutine) return;

    auto number = [&](unsigned name) {
        Dwarf_Attribute attribute;
        Dwarf_Word value = 0;
        dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
        return value;
    };
    const char *file = dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr);
    if (!file) return;
    std::string caller(disassembly::Instruction::separator);
    caller += file + (':' + std::to_string(number(DW_AT_call_line)));
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
        auto line = lines.lower_bound({start, 0, 0});
        for (; line != lines.end() && line->first.addr < end; ++line)
            if (line->first.addr >= start) line->second += caller;
    }
}

inline SourceLines source_lines(const char *bytes, size_t size) {
    // To read from memory, libdw would need the tool to link libelf too.
    std::unique_ptr<FILE, int (*)(FILE *)> file(fdopen(memfd_create("code", MFD_CLOEXEC), "w"), fclose);
    if (!file || fwrite(bytes, 1, size, file.get()) != size || fflush(file.get()) != 0)
        throw std::runtime_error("cannot copy a code object for libdw");
    std::unique_ptr<Dwarf, int (*)(Dwarf *)> dwarf(dwarf_begin(fileno(file.get()), DWARF_C_READ), dwarf_end);

    SourceLines lines;
    Dwarf_CU *next = nullptr;
    Dwarf_Die unit;
    while (dwarf_get_units(dwarf.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0) {
        Dwarf_Files *files = nullptr;
        add_lines(unit, lines);
        if (dwarf_getsrcfiles(&unit, &files, nullptr) == 0) add_callers(unit, files, lines);
    }
    return lines;
}

}  // namespace details

namespace disassembly {

/// One code object, by the addresses of its file.
class CodeobjDecoderComponent {
public:
    CodeobjDecoderComponent(const char *bytes, uint64_t size)
        : disassembly(std::make_unique<DisassemblyInstance>(bytes, size)),
          m_symbol_map(disassembly->GetKernelMap()),
          m_line_number_map(details::source_lines(bytes, size)) {}

    std::optional<uint64_t> va2fo(uint64_t vaddr) const { return disassembly->va2fo(vaddr); }

    std::unique_ptr<Instruction> disassemble_instruction(uint64_t faddr, uint64_t vaddr) {
        auto found = std::make_unique<Instruction>();
        std::tie(found->inst, found->size) = disassembly->ReadInstruction(faddr);
        found->faddr = faddr;
        found->vaddr = vaddr;
        auto line = m_line_number_map.find({vaddr, 0, 0});
        if (line != m_line_number_map.end()) found->comment = line->second;
        return found;
    }

    std::unique_ptr<DisassemblyInstance> disassembly;
    std::map<uint64_t, SymbolInfo> m_symbol_map;
    details::SourceLines m_line_number_map;
    /// For the tool's own use.
    std::vector<std::shared_ptr<Instruction>> instructions;
};

/// One code object, by the addresses that it is loaded at.
class LoadedCodeobjDecoder {
public:
    /// `source` is a path or a `file://` URI.
    LoadedCodeobjDecoder(const char *source, uint64_t address, uint64_t loaded_size)
        : LoadedCodeobjDecoder(bytes_of(source ? source : ""), address, loaded_size) {}

    LoadedCodeobjDecoder(const void *bytes, uint64_t size, uint64_t address, size_t loaded_size)
        : load_addr(address), loaded_size_(loaded_size),
          code_(std::make_unique<CodeobjDecoderComponent>(static_cast<const char *>(bytes), size)) {}

    /// Null if the file has nothing at that address.
    std::unique_ptr<Instruction> get(uint64_t address) {
        auto faddr = code_->va2fo(address - load_addr);
        if (!faddr) return nullptr;
        auto found = code_->disassemble_instruction(*faddr, address - load_addr);
        found->ld_addr = address;
        return found;
    }

    uint64_t begin() const { return load_addr; }
    uint64_t end() const { return load_addr + loaded_size_; }
    uint64_t size() const { return loaded_size_; }
    bool inrange(uint64_t address) const { return address >= begin() && address < end(); }

    /// Null unless a function starts there.
    const char *getSymbolName(uint64_t address) const {
        auto found = getSymbolMap().find(address - load_addr);
        return found == getSymbolMap().end() ? nullptr : found->second.name.c_str();
    }

    std::map<uint64_t, SymbolInfo> &getSymbolMap() const { return code_->m_symbol_map; }

    const uint64_t load_addr;

private:
    LoadedCodeobjDecoder(const std::vector<char> &bytes, uint64_t address, uint64_t loaded_size)
        : LoadedCodeobjDecoder(bytes.data(), bytes.size(), address, loaded_size) {}

    static std::vector<char> bytes_of(const std::string &source) {
        if (source.find("://") == std::string::npos) return details::read_file(source);
        return CodeObjectBinary(source).buffer;
    }

    uint64_t loaded_size_;
    std::unique_ptr<CodeobjDecoderComponent> code_;
};

/// Code objects by their ids. An unknown id gives null.
class CodeobjMap {
public:
    virtual ~CodeobjMap() = default;

    virtual void addDecoder(const char *source, marker_id_t id, uint64_t address, uint64_t loaded_size) {
        decoders[id] = std::make_shared<LoadedCodeobjDecoder>(source, address, loaded_size);
    }

    virtual void addDecoder(const void *bytes, size_t size, marker_id_t id, uint64_t address,
                            uint64_t loaded_size) {
        decoders[id] = std::make_shared<LoadedCodeobjDecoder>(bytes, size, address, loaded_size);
    }

    virtual bool removeDecoderbyId(marker_id_t id) { return decoders.erase(id) > 0; }

    std::unique_ptr<Instruction> get(marker_id_t id, uint64_t offset) {
        auto *code = decoder(id);
        auto found = code ? code->get(code->begin() + offset) : nullptr;
        if (found) found->codeobj_id = id;
        return found;
    }

    const char *getSymbolName(marker_id_t id, uint64_t offset) {
        auto *code = decoder(id);
        return code ? code->getSymbolName(code->begin() + offset) : nullptr;
    }

protected:
    LoadedCodeobjDecoder *decoder(marker_id_t id) const {
        auto found = decoders.find(id);
        return found == decoders.end() ? nullptr : found->second.get();
    }

    std::unordered_map<marker_id_t, std::shared_ptr<LoadedCodeobjDecoder>> decoders;
};

/// Code objects by their ids, or by any address that they are loaded at.
class CodeobjAddressTranslate : public CodeobjMap {
public:
    void addDecoder(const char *source, marker_id_t id, uint64_t address, uint64_t loaded_size) override {
        CodeobjMap::addDecoder(source, id, address, loaded_size);
        ranges_.insert({address, loaded_size, id});
    }

    void addDecoder(const void *bytes, size_t size, marker_id_t id, uint64_t address,
                    uint64_t loaded_size) override {
        CodeobjMap::addDecoder(bytes, size, id, address, loaded_size);
        ranges_.insert({address, loaded_size, id});
    }

    bool removeDecoder(marker_id_t id, uint64_t address) {
        return ranges_.remove(address) && removeDecoderbyId(id);
    }

    bool removeDecoder(marker_id_t id) { return decoder(id) && removeDecoder(id, decoder(id)->begin()); }

    /// Throws if no code object holds the address.
    std::unique_ptr<Instruction> get(uint64_t address) {
        auto range = ranges_.find_codeobj_in_range(address);
        return CodeobjMap::get(range.id, address - range.addr);
    }

    /// With the id 0, `offset` is an address, as it is in a sample.
    std::unique_ptr<Instruction> get(marker_id_t id, uint64_t offset) {
        return id == 0 ? get(offset) : CodeobjMap::get(id, offset);
    }

    const char *getSymbolName(uint64_t address) {
        auto range = ranges_.find({address, 0, 0});
        return range == ranges_.end() ? nullptr : CodeobjMap::getSymbolName(range->id, address - range->addr);
    }

    /// The functions of every code object, by where they are loaded.
    std::map<uint64_t, SymbolInfo> getSymbolMap() const {
        std::map<uint64_t, SymbolInfo> all;
        for (const auto &entry : decoders)
            for (const auto &[vaddr, function] : entry.second->getSymbolMap())
                all[entry.second->begin() + vaddr] = function;
        return all;
    }

    /// The functions of one, by their `vaddr`.
    std::map<uint64_t, SymbolInfo> getSymbolMap(marker_id_t id) const {
        return decoder(id) ? decoder(id)->getSymbolMap() : std::map<uint64_t, SymbolInfo>{};
    }

private:
    segment::CodeobjTableTranslator ranges_;
};

}  // namespace disassembly
}  // namespace rocprofiler::sdk::codeobj
