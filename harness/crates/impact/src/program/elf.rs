//! Reads what an index needs from an ELF file for x86-64.

use std::fs::File;
use std::ops::Range;

use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{LittleEndian, ReadCache, StringTable};
use xxhash_rust::xxh3::xxh3_64;

use super::Incomparable;
use crate::digest::{combine, digest_of};

const ORDER: LittleEndian = LittleEndian;
/// Sections of compilers whose data points at code in ways of their own.
const FOREIGN_SECTIONS: [(&str, &str); 5] = [
    (".gopclntab", "was compiled from Go"),
    (".data.rel.ro.gopclntab", "was compiled from Go"),
    ("swift5_", "was compiled from Swift"),
    (".ltext", "has the large code model"),
    (".ldata", "has the large code model"),
];

type Header = FileHeader64<LittleEndian>;
type Data<'a> = &'a ReadCache<File>;

/// Programs of more than 4 GiB are not indexed.
pub type Address = u32;

pub struct Image<'a> {
    /// Those that are loaded, by address.
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    /// What the loader fills in.
    pub pointers: Vec<Pointer>,
    /// Its code and data may hold addresses that nothing marks as such.
    pub has_fixed_address: bool,
    /// What can be used from outside: a digest of its role or name, and its address.
    pub entries: Vec<(u64, Address)>,
    /// A digest of all else that the loader acts on.
    pub loading: u64,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub range: Range<Address>,
    pub file_offset: u64,
    /// Empty if it is all zeros.
    pub bytes: &'a [u8],
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Code,
    /// The procedure linkage table.
    Stubs,
    Constants,
    /// Where each function catches what.
    ExceptionTables,
    /// Constants that hold addresses.
    Relocated,
    Variables,
    GlobalOffsets,
    /// The program may walk through all of it, as through `.init_array`.
    Whole {
        is_writable: bool,
    },
    /// It is only compared by what it means.
    Metadata,
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    /// For a local symbol, a digest of its source file's name.
    pub file: Option<u64>,
    pub address: Address,
    pub size: u32,
    pub is_function: bool,
}

/// A place in the data that holds an address.
#[derive(Debug, Clone, Copy)]
pub struct Pointer {
    pub address: Address,
    /// How many bytes are left out of comparisons. 0 if it may be no address.
    pub width: u8,
    pub target: Option<Address>,
    /// A digest of the relocation's kind and symbol.
    pub meaning: u64,
}

impl<'a> Section<'a> {
    /// The part of `range` that the file holds.
    pub fn slice(&self, range: Range<Address>) -> &'a [u8] {
        let offset =
            |it: Address| (it.saturating_sub(self.range.start) as usize).min(self.bytes.len());
        self.bytes.get(offset(range.start)..offset(range.end)).unwrap_or_default()
    }

    pub fn word<const N: usize>(&self, address: Address) -> Option<[u8; N]> {
        self.slice(address..self.range.end).first_chunk().copied()
    }
}

impl<'a> Image<'a> {
    pub fn read(file: Data<'a>) -> Result<Self, Incomparable> {
        let header = Header::parse(file)?;
        if header.e_machine(ORDER) != elf::EM_X86_64 {
            return Err(Incomparable::Malformed);
        }
        let table = header.sections(ORDER, file)?;
        let mut image = Self {
            sections: loaded_sections(&table, file)?,
            symbols: symbols(&table, file)?,
            pointers: Vec::new(),
            has_fixed_address: header.e_type(ORDER) == elf::ET_EXEC,
            entries: vec![(0, address(header.e_entry(ORDER))?)],
            loading: digest_of(&header.e_type(ORDER)),
        };
        let mut is_program = false;
        for segment in header.program_headers(ORDER, file)? {
            let kind = segment.p_type(ORDER);
            is_program |= kind == elf::PT_INTERP;
            if [elf::PT_GNU_STACK, elf::PT_TLS].contains(&kind) {
                let size = (segment.p_memsz(ORDER), segment.p_align(ORDER));
                image.note_loading(&(kind, segment.p_flags(ORDER), size));
            } else if kind == elf::PT_GNU_RELRO {
                image.note_loading(&kind);
            }
        }
        let shared_symbols = image.read_shared_symbols(&table, file, is_program)?;
        image.read_dynamic(&table, file)?;
        for section in table.iter().filter(|section| is_loaded(section)) {
            image.read_relocations(section, file, &shared_symbols)?;
        }
        image.pointers.sort_unstable_by_key(|pointer| pointer.address);
        image.check_is_supported()?;
        Ok(image)
    }

    pub fn section_at(&self, address: Address) -> Option<&Section<'a>> {
        let after = self.sections.partition_point(|section| section.range.start <= address);
        self.sections[..after].last().filter(|section| section.range.contains(&address))
    }

    pub fn role_at(&self, address: Address) -> Option<Role> {
        self.section_at(address).map(|section| section.role)
    }

    /// The number, if it could be an address in a program that has a fixed one.
    pub fn as_fixed_address(&self, number: u64) -> Option<Address> {
        let range = self.sections.first()?.range.start..=self.sections.last()?.range.end;
        Address::try_from(number).ok().filter(|it| self.has_fixed_address && range.contains(it))
    }

    fn note_loading(&mut self, fact: &impl std::hash::Hash) {
        self.loading = self.loading.wrapping_add(digest_of(fact));
    }

    /// Gives a digest of each dynamic symbol's name and version.
    fn read_shared_symbols(
        &mut self,
        table: &SectionTable<'a, Header, Data<'a>>,
        file: Data<'a>,
        is_program: bool,
    ) -> Result<Vec<u64>, Incomparable> {
        let (symbols, names) = symbol_table(table, file, elf::SHT_DYNSYM)?;
        let versions = table.versions(ORDER, file)?;
        let mut needed_versions = std::collections::BTreeSet::new();
        let mut digests = Vec::new();
        for (index, symbol) in symbols.iter().enumerate() {
            let version = versions.as_ref().map(|all| {
                let number = all.version_index(ORDER, object::SymbolIndex(index));
                Ok::<_, Incomparable>((all.version(number.index())?, number.is_hidden()))
            });
            let version =
                version.transpose()?.and_then(|(it, is_hidden)| Some((it?.name(), is_hidden)));
            let name = digest_of(&(symbol.name(ORDER, names)?, version, symbol.st_info()));
            digests.push(name);
            let value = symbol.st_value(ORDER);
            if symbol.is_undefined(ORDER) {
                needed_versions.extend(version);
                // The linker has made sure that a program's imports exist, but not a library's.
                if !is_program {
                    self.note_loading(&name);
                }
            } else if symbol.st_type() == elf::STT_TLS || symbol.is_absolute(ORDER) {
                self.note_loading(&(name, value));
            } else {
                let size = (symbol.st_type() == elf::STT_OBJECT).then(|| symbol.st_size(ORDER));
                self.entries.push((digest_of(&(name, size, symbol.st_other())), address(value)?));
            }
        }
        self.note_loading(&needed_versions);
        Ok(digests)
    }

    fn read_dynamic(
        &mut self,
        table: &SectionTable<'a, Header, Data<'a>>,
        file: Data<'a>,
    ) -> Result<(), Incomparable> {
        let mut facts = Vec::new();
        for section in table.iter() {
            let name = table.section_name(ORDER, section)?;
            let is_note = section.sh_type(ORDER) == elf::SHT_NOTE && name != b".note.gnu.build-id";
            if is_loaded(section) && (is_note || name == b".interp") {
                facts.push(xxh3_64(section.data(ORDER, file)?));
            }
            let Some((entries, link)) = section.dynamic(ORDER, file)? else { continue };
            let strings = table.strings(ORDER, file, link)?;
            for entry in entries {
                let (tag, value) = (entry.d_tag(ORDER), entry.d_val(ORDER));
                if entry.is_string(ORDER) {
                    facts.push(digest_of(&(tag, entry.string(ORDER, strings)?)));
                } else if [elf::DT_INIT, elf::DT_FINI].contains(&tag) {
                    self.entries.push((digest_of(&tag), address(value)?));
                } else if [elf::DT_FLAGS, elf::DT_FLAGS_1, elf::DT_BIND_NOW, elf::DT_SYMBOLIC]
                    .contains(&tag)
                {
                    facts.push(digest_of(&(tag, value)));
                }
            }
        }
        self.note_loading(&facts);
        Ok(())
    }

    fn read_relocations(
        &mut self,
        section: &SectionHeader64<LittleEndian>,
        file: Data<'a>,
        shared_symbols: &[u64],
    ) -> Result<(), Incomparable> {
        let relative = |place: u64, target: u64| {
            let target = Address::try_from(target).ok();
            address(place).map(|address| Pointer { address, width: 8, target, meaning: 0 })
        };
        for place in section.relr(ORDER, file)?.into_iter().flatten() {
            let word = self.section_at(address(place)?).and_then(|it| it.word(place as Address));
            let target = u64::from_le_bytes(word.ok_or(Incomparable::Malformed)?);
            self.pointers.push(relative(place, target)?);
        }
        for relocation in section.rela(ORDER, file)?.into_iter().flat_map(|(all, _)| all) {
            let (kind, addend) =
                (relocation.r_type(ORDER, false), relocation.r_addend(ORDER) as u64);
            let mut pointer = relative(relocation.r_offset(ORDER), addend)?;
            if kind == elf::R_X86_64_IRELATIVE {
                // The loader calls it.
                self.entries.push((1, address(addend)?));
                pointer.meaning = 1;
            } else if kind != elf::R_X86_64_RELATIVE {
                let symbol = shared_symbols.get(relocation.r_sym(ORDER, false) as usize);
                pointer.meaning = combine(digest_of(&(kind, symbol)), addend);
                pointer.target = None;
            }
            self.pointers.extend((kind != elf::R_X86_64_NONE).then_some(pointer));
        }
        Ok(())
    }

    fn check_is_supported(&self) -> Result<(), Incomparable> {
        let has_section =
            |name: &str| self.sections.iter().any(|it| it.name.starts_with(name.as_bytes()));
        let is_relative_vtable = |symbol: &Symbol<'_>| {
            symbol.name.starts_with(b"_ZTV")
                && self.role_at(symbol.address) == Some(Role::Constants)
        };
        let is_code = |pointer: &Pointer| self.role_at(pointer.address) == Some(Role::Code);
        if let Some((_, why)) = FOREIGN_SECTIONS.iter().find(|(name, _)| has_section(name)) {
            Err(Incomparable::Unsupported(why))
        } else if !self.has_fixed_address && self.symbols.iter().any(is_relative_vtable) {
            Err(Incomparable::Unsupported("has relative vtables"))
        } else if self.pointers.iter().any(is_code) {
            Err(Incomparable::Unsupported("has relocations in its code"))
        } else if self.sections.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
            Err(Incomparable::Unsupported("has sections that overlap"))
        } else {
            Ok(())
        }
    }
}

fn address(number: u64) -> Result<Address, Incomparable> {
    // With room to look a little past the end.
    let address = Address::try_from(number).ok().filter(|&it| it < Address::MAX - (1 << 16));
    address.ok_or(Incomparable::Unsupported("is larger than 4 GiB"))
}

fn is_loaded(section: &SectionHeader64<LittleEndian>) -> bool {
    section.sh_flags(ORDER).contains(elf::SHF_ALLOC)
}

fn loaded_sections<'a>(
    table: &SectionTable<'a, Header, Data<'a>>,
    file: Data<'a>,
) -> Result<Vec<Section<'a>>, Incomparable> {
    let mut sections = Vec::new();
    for section in table.iter().filter(|it| is_loaded(it) && it.sh_size(ORDER) > 0) {
        let (name, start) = (table.section_name(ORDER, section)?, section.sh_addr(ORDER));
        // It has a size, but takes no addresses.
        if name == b".tbss" {
            continue;
        }
        let role = role(name, section);
        let is_needed = role != Role::Metadata || name == b".eh_frame";
        sections.push(Section {
            name,
            range: address(start)?..address(start.saturating_add(section.sh_size(ORDER)))?,
            file_offset: section.sh_offset(ORDER),
            bytes: if is_needed { section.data(ORDER, file)? } else { &[] },
            role,
        });
    }
    sections.sort_by_key(|section| section.range.start);
    Ok(sections)
}

fn role(name: &[u8], section: &SectionHeader64<LittleEndian>) -> Role {
    let (flags, kind) = (section.sh_flags(ORDER), section.sh_type(ORDER));
    let is_writable = flags.contains(elf::SHF_WRITE);
    let for_loader = [
        elf::SHT_DYNAMIC,
        elf::SHT_DYNSYM,
        elf::SHT_STRTAB,
        elf::SHT_HASH,
        elf::SHT_GNU_HASH,
        elf::SHT_GNU_VERSYM,
        elf::SHT_GNU_VERNEED,
        elf::SHT_GNU_VERDEF,
        elf::SHT_RELA,
        elf::SHT_RELR,
        elf::SHT_NOTE,
    ];
    match name {
        b".plt" | b".plt.got" | b".plt.sec" | b".iplt" => Role::Stubs,
        _ if flags.contains(elf::SHF_EXECINSTR) => Role::Code,
        _ if for_loader.contains(&kind) => Role::Metadata,
        b".interp" | b".eh_frame" | b".eh_frame_hdr" | b".sframe" | b".relro_padding" => {
            Role::Metadata
        }
        b".rodata" if !is_writable => Role::Constants,
        b".gcc_except_table" => Role::ExceptionTables,
        b".data.rel.ro" | b".bss.rel.ro" => Role::Relocated,
        b".data" | b".bss" => Role::Variables,
        b".got" | b".got.plt" => Role::GlobalOffsets,
        _ => Role::Whole { is_writable },
    }
}

/// Reads the names in one piece, which is far quicker than one at a time.
fn symbol_table<'a>(
    table: &SectionTable<'a, Header, Data<'a>>,
    file: Data<'a>,
    kind: elf::SectionType,
) -> Result<(&'a [Sym64<LittleEndian>], StringTable<'a>), Incomparable> {
    let Some(section) = table.iter().find(|section| section.sh_type(ORDER) == kind) else {
        return Ok((&[], StringTable::default()));
    };
    let names = table.section(section.link(ORDER))?.data(ORDER, file)?;
    Ok((section.data_as_array(ORDER, file)?, StringTable::new(names)))
}

fn symbols<'a>(
    table: &SectionTable<'a, Header, Data<'a>>,
    file: Data<'a>,
) -> Result<Vec<Symbol<'a>>, Incomparable> {
    let (all, names) = symbol_table(table, file, elf::SHT_SYMTAB)?;
    let (mut symbols, mut source_file) = (Vec::with_capacity(all.len()), 0);
    for symbol in all {
        let (kind, name) = (symbol.st_type(), symbol.name(ORDER, names)?);
        let is_function = [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&kind);
        let is_defined = !(symbol.is_undefined(ORDER) || symbol.is_absolute(ORDER));
        if kind == elf::STT_FILE {
            source_file = xxh3_64(name);
        } else if is_defined && (is_function || [elf::STT_OBJECT, elf::STT_NOTYPE].contains(&kind))
        {
            // The linker makes hidden symbols local, but their names are unique.
            let is_local = symbol.is_local() && symbol.st_visibility() == elf::STV_DEFAULT;
            symbols.push(Symbol {
                name,
                file: is_local.then_some(source_file),
                address: address(symbol.st_value(ORDER))?,
                size: address(symbol.st_size(ORDER))?,
                is_function,
            });
        }
    }
    if symbols.is_empty() { Err(Incomparable::NoSymbols) } else { Ok(symbols) }
}
