//! Truth tables from the PLA files of Berkeley's Espresso.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{invalid, quoted, require};
use crate::eval::pack;
use crate::memory::require_room;
use crate::{Error, Result};

/// The most inputs of which every combination is a row.
const MOST_TABULATED: usize = 20;
/// The most inputs, and the most outputs.
const MOST_SIGNALS: usize = 10_000;
/// Espresso wraps long cubes. A short one that ends early is a mistake.
const SHORTEST_WRAPPED: usize = 60;
const TYPES: [&str; 7] = ["f", "fd", "fr", "fdr", "r", "dr", "esop"];

/// Each column has 64 rows to a word.
pub struct Pla {
    pub rows: usize,
    pub inputs: Vec<(String, Vec<u64>)>,
    /// The name and values of each output, and the rows on which it matters.
    pub outputs: Vec<(String, Vec<u64>, Vec<u64>)>,
}

/// The inputs or the outputs, as far as the header has described them.
#[derive(Default)]
struct Side<'a> {
    count: Option<usize>,
    /// With the number of their line.
    names: Option<(usize, Vec<&'a str>)>,
}

#[derive(Default)]
struct File<'a> {
    sides: [Side<'a>; 2],
    kind: Option<&'static str>,
    /// The line of `.p`, and its number.
    stated_cubes: Option<(usize, usize)>,
    /// The line that each starts on, and its symbols: `0`, `1`, `-` or `~`.
    cubes: Vec<(usize, Vec<u8>)>,
}

fn at_line(line: usize) -> impl Fn(Error) -> Error {
    move |error| invalid!("line {line}: {error}")
}

fn shown(text: &str) -> String {
    quoted(&text.chars().take(40).collect::<String>())
}

pub fn read(text: &str) -> Result<Pla> {
    let (mut file, mut seen) = (File::default(), FxHashSet::default());
    let uncommented = |line| str::split(line, '#').next().unwrap_or_default().trim();
    let mut lines = (1..).zip(text.lines().map(uncommented)).filter(|line| !line.1.is_empty());
    while let Some((number, mut line)) = lines.next() {
        if !line.starts_with('.') {
            let cube = file.cube(line, lines.by_ref().map(|line| line.1));
            file.cubes.push((number, cube.map_err(at_line(number))?));
            continue;
        }
        let mut words = Vec::new();
        while let Some(start) = line.strip_suffix('\\') {
            words.extend(start.split_whitespace());
            line = lines.next().map_or("", |line| line.1);
        }
        words.extend(line.split_whitespace());
        let keyword = words.remove(0).to_ascii_lowercase();
        if matches!(keyword.as_str(), ".e" | ".end") {
            break;
        }
        file.directive(&keyword, words, number).map_err(at_line(number))?;
        require!(seen.insert(keyword.clone()), "line {number}: {keyword} is given twice");
    }
    file.tabulated()
}

impl<'a> File<'a> {
    fn directive(&mut self, keyword: &str, words: Vec<&'a str>, line: usize) -> Result<()> {
        let value = words.join(" ");
        let number = || value.parse::<usize>().ok();
        match keyword {
            ".i" | ".o" => {
                let count = number().filter(|count| (1..=MOST_SIGNALS).contains(count));
                let (side, value) = (&mut self.sides[usize::from(keyword == ".o")], shown(&value));
                require!(count.is_some(), "{keyword} must be 1 to {MOST_SIGNALS}, not {value}");
                require!(
                    side.count.is_none_or(|own| Some(own) == count),
                    "{keyword} comes too late"
                );
                side.count = count;
            }
            ".ilb" | ".ob" => self.sides[usize::from(keyword == ".ob")].names = Some((line, words)),
            ".p" => {
                let bad = || invalid!(".p must be the number of cubes, not {}", shown(&value));
                self.stated_cubes = Some((line, number().ok_or_else(bad)?));
            }
            ".type" => {
                self.kind = TYPES.into_iter().find(|kind| kind.eq_ignore_ascii_case(&value));
                let (value, types) = (shown(&value), TYPES.join(", "));
                require!(self.kind.is_some(), "the type {value} is none of {types}");
            }
            // These name the function or steer a minimiser, and do not change it.
            ".model" | ".name" | ".phase" | ".pair" => {}
            ".mv" | ".label" | ".symbolic" | ".symbolic-output" | ".kiss" | ".s" | ".r" => {
                return Err(invalid!("{keyword} is for states or variables that are not binary"));
            }
            _ => return Err(invalid!("unknown keyword {}", shown(keyword))),
        }
        Ok(())
    }

    /// The symbols of the cube that starts on `line`.
    fn cube(&mut self, line: &str, mut rest: impl Iterator<Item = &'a str>) -> Result<Vec<u8>> {
        let is_gap = |letter: char| letter.is_whitespace() || letter == '|';
        let fields: Vec<_> = line.split(is_gap).filter(|field| !field.is_empty()).collect();
        let mut symbols: Vec<char> = fields.concat().chars().collect();
        if let Some(odd) = symbols.iter().find(|&&symbol| !"01234-~xX".contains(symbol)) {
            let (odd, line) = (shown(&odd.to_string()), shown(line));
            return Err(invalid!("{line} is no keyword or cube, as it holds {odd}"));
        }
        let halves = <[&str; 2]>::try_from(&fields[..]).ok().map(|halves| halves.map(str::len));
        for (index, side) in self.sides.iter_mut().enumerate() {
            let named = side.names.as_ref().map(|names| names.1.len());
            side.count = side.count.or(named).or(halves.map(|halves| halves[index]));
        }
        let [Some(inputs @ 1..=MOST_SIGNALS), Some(outputs @ 1..=MOST_SIGNALS)] =
            self.sides.each_ref().map(|side| side.count)
        else {
            return Err(invalid!("a cube comes before .i and .o say how wide it is"));
        };
        let wraps = symbols.len() < inputs + outputs && inputs + outputs >= SHORTEST_WRAPPED;
        while wraps
            && symbols.len() < inputs + outputs
            && let Some(more) = rest.next().filter(|more| !more.starts_with('.'))
        {
            symbols.extend(more.chars().filter(|&letter| !is_gap(letter)));
        }
        let halves = halves.filter(|_| !wraps);
        require!(
            symbols.len() == inputs + outputs && halves.is_none_or(|halves| halves[0] == inputs),
            "a cube needs {inputs} input and {outputs} output symbols, but this has {}",
            halves.map_or(symbols.len().to_string(), |[a, b]| format!("{a} and {b}"))
        );
        let plain = |(place, symbol): (usize, char)| match (symbol, place < inputs) {
            ('0' | '1', _) => Ok(symbol as u8),
            ('-' | '2' | 'x' | 'X', _) => Ok(b'-'),
            ('4', false) => Ok(b'1'),
            ('~' | '3', false) => Ok(b'~'),
            (_, true) => Err(invalid!("an input is 0, 1 or -, not {symbol:?}")),
            (_, false) => Err(invalid!("an output is 0, 1, - or ~, not {symbol:?}")),
        };
        symbols.into_iter().enumerate().map(plain).collect()
    }

    /// The names of the inputs, or with `side` 1 of the outputs.
    fn names(&self, side: usize) -> Result<Vec<String>> {
        let (size, labels, prefix) = [(".i", ".ilb", 'x'), (".o", ".ob", 'y')][side];
        let Side { count, names } = &self.sides[side];
        let count = count.ok_or_else(|| invalid!("there is no {size} line and no cube"))?;
        let Some((line, names)) = names else {
            return Ok((0..count).map(|index| format!("{prefix}{index}")).collect());
        };
        let (found, mut seen) = (names.len(), FxHashSet::default());
        require!(found == count, "line {line}: {labels} has {found} names, but {size} is {count}");
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(invalid!("line {line}: {labels} has {} twice", shown(name)));
        }
        Ok(names.iter().map(|&name| name.into()).collect())
    }

    fn tabulated(&self) -> Result<Pla> {
        let (inputs, outputs, kind) = (self.names(0)?, self.names(1)?, self.kind.unwrap_or("fd"));
        let found = self.cubes.len();
        match self.stated_cubes {
            Some((line, stated)) => {
                require!(stated == found, "line {line}: .p says {stated} cubes, but {found} follow")
            }
            None => require!(found > 0, "there are no cubes"),
        }
        let space = self.space(inputs.len(), kind)?;
        let (rows, signals) = (space.rows(), inputs.len() + outputs.len());
        require_room(rows, 4 * signals, format_args!("{rows} rows of {signals} signals"))?;
        let column = |(place, name): (usize, String)| {
            let [on, off, free] = self.sets(&space, inputs.len() + place, kind, &name)?;
            let (lists_on, lists_off) = (!matches!(kind, "r" | "dr"), kind.contains('r'));
            let value = |word: usize| if lists_on { on[word] } else { !off[word] };
            let listed =
                |word: usize| if lists_on && lists_off { on[word] | off[word] } else { !0 };
            let cares = (0..on.len()).map(|word| listed(word) & !free[word]);
            Ok((name, (0..on.len()).map(value).collect(), cares.collect()))
        };
        let outputs = outputs.into_iter().enumerate().map(column).collect::<Result<_>>()?;
        let inputs = (0..).zip(inputs).map(|(place, name)| (name, space.column(place))).collect();
        Ok(Pla { rows, inputs, outputs })
    }

    fn space(&self, inputs: usize, kind: &str) -> Result<Space<'_>> {
        if inputs <= MOST_TABULATED {
            return Ok(Space::Whole(inputs));
        }
        let cause =
            format!("a table of {inputs} inputs is too large, as they exceed {MOST_TABULATED}");
        require!(matches!(kind, "fr" | "fdr"), "{cause}; only .type fr can give some of its rows");
        let (mut rows, mut places) = (Vec::new(), FxHashMap::default());
        for (line, cube) in &self.cubes {
            let row = &cube[..inputs];
            require!(!row.contains(&b'-'), "line {line}: {cause}, so no input may be -");
            places.entry(row).or_insert_with(|| (rows.len(), rows.push(row)).0);
        }
        Ok(Space::Listed(inputs, rows, places))
    }

    /// The rows that the cubes make 1, 0 and free in the output whose symbols are at `place`.
    fn sets(&self, space: &Space, place: usize, kind: &str, name: &str) -> Result<[Vec<u64>; 3]> {
        let mut sets = [(); 3].map(|()| vec![0; space.rows().div_ceil(64)]);
        for (line, cube) in &self.cubes {
            let set = match cube[place] {
                b'1' if kind.contains('f') || kind == "esop" => 0,
                b'0' if kind.contains('r') => 1,
                b'-' if kind.contains('d') => 2,
                _ => continue,
            };
            let mut clashes = 0;
            space.visit(cube, |word, rows| {
                clashes |= if set < 2 { sets[1 - set][word] & rows } else { 0 };
                let words = &mut sets[set];
                words[word] = if kind == "esop" { words[word] ^ rows } else { words[word] | rows };
            });
            require!(
                clashes == 0,
                "line {line}: the output {} is {} here, and {set} for the same inputs further up",
                shown(name),
                1 - set
            );
        }
        Ok(sets)
    }
}

/// The rows of a table, and how many inputs it has.
enum Space<'a> {
    /// Input i is bit i of the row's number.
    Whole(usize),
    /// Only those of its cubes, with the place of each.
    Listed(usize, Vec<&'a [u8]>, FxHashMap<&'a [u8], usize>),
}

impl Space<'_> {
    fn rows(&self) -> usize {
        match self {
            Self::Whole(inputs) => 1 << inputs,
            Self::Listed(_, rows, _) => rows.len(),
        }
    }

    fn column(&self, input: usize) -> Vec<u64> {
        match self {
            Self::Whole(_) => pack((0..self.rows()).map(|row| row >> input & 1 == 1)),
            Self::Listed(_, rows, _) => pack(rows.iter().map(|row| row[input] == b'1')),
        }
    }

    /// Calls `mark` with each word that has rows of `cube`, and with those rows.
    fn visit(&self, cube: &[u8], mut mark: impl FnMut(usize, u64)) {
        let inputs = match self {
            Self::Whole(inputs) => &cube[..*inputs],
            Self::Listed(inputs, _, places) => {
                let row = places[&cube[..*inputs]];
                return mark(row / 64, 1 << (row % 64));
            }
        };
        let bits =
            |symbol| inputs.iter().rfold(0, |bits, &own| bits << 1 | usize::from(own == symbol));
        let (ones, free) = (bits(b'1'), bits(b'-'));
        let in_word = (0..64).filter(|row| row & !free == ones % 64);
        let (rows, mut chosen) = (in_word.fold(0, |rows, row| rows | 1 << row), free / 64);
        loop {
            mark((ones / 64) | chosen, rows);
            let Some(below) = chosen.checked_sub(1) else { return };
            chosen = below & (free / 64);
        }
    }
}
