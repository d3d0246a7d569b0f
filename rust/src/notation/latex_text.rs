//! Any text as ASCII that pdfLaTeX sets with its default fonts and no package.

use unicode_normalization::UnicodeNormalization;

// In these tables, each word is a character and then what is written for it.
const MATHS: &str = r"α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta
    ϑ\vartheta ι\iota κ\kappa λ\lambda μ\mu µ\mu ν\nu ξ\xi οo π\pi ϖ\varpi ρ\rho ϱ\varrho σ\sigma
    ς\varsigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta ∆\Delta Θ\Theta
    Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega ℓ\ell ℏ\hbar ħ\hbar ∂\partial ∇\nabla
    ∞\infty ±\pm ×\times ÷\div ·\cdot −- √\surd ≤\leq ≥\geq ≈\approx →\rightarrow ←\leftarrow
    °^{\circ} ′^{\prime} ⁰^{0} ¹^{1} ²^{2} ³^{3} ⁴^{4} ⁵^{5} ⁶^{6} ⁷^{7} ⁸^{8} ⁹^{9} ⁺^{+} ⁻^{-}
    ₀_{0} ₁_{1} ₂_{2} ₃_{3} ₄_{4} ₅_{5} ₆_{6} ₇_{7} ₈_{8} ₉_{9}";
const TEXT: &str = r"ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{} –-- —--- ‘`
    ’' “`` ”'' …\dots{} §\S{} £\pounds{} €\texteuro{} ¥\textyen{} ‰\textperthousand{}
    Α{A} Β{B} Ε{E} Ζ{Z} Η{H} Ι{I} Κ{K} Μ{M} Ν{N} Ο{O} Ρ{P} Τ{T} Χ{X}";
const ACCENTS: &str = "\u{300}` \u{301}' \u{302}^ \u{303}~ \u{304}= \u{306}u \u{307}. \u{308}\" \
    \u{30a}r \u{30b}H \u{30c}v \u{323}d \u{326}c \u{327}c \u{331}b";

fn look_up(table: &'static str, letter: char) -> Option<&'static str> {
    table.split_ascii_whitespace().find_map(|entry| entry.strip_prefix(letter))
}

/// A character with its accents, and the mode that it is written in.
pub enum Glyph {
    Text(String),
    Maths(String),
}

impl Glyph {
    pub fn in_text_mode(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Maths(symbol) => format!("${symbol}$"),
        }
    }

    fn of(letter: char) -> Option<Self> {
        if letter.is_whitespace() {
            Some(Self::Text(" ".into()))
        } else if letter.is_ascii_graphic() {
            Some(Self::Text(escaped(&letter.to_string())))
        } else if let Some(symbol) = look_up(MATHS, letter) {
            Some(Self::Maths(symbol.into()))
        } else {
            look_up(TEXT, letter).map(|text| Self::Text(text.into()))
        }
    }

    /// The glyph of a letter and its accents, if the fonts have them all.
    fn accented(cluster: &[char]) -> Option<Self> {
        let mut parts = cluster.iter().copied().nfd();
        let base = Self::of(parts.next()?)?;
        parts.try_fold(base, |glyph, mark| {
            Some(Self::Text(format!("\\{}{{{}}}", look_up(ACCENTS, mark)?, glyph.in_text_mode())))
        })
    }

    fn code_points(cluster: &[char]) -> Self {
        let shown = cluster.iter().map(|&letter| format!("{{[U+{:04X}]}}", u32::from(letter)));
        Self::Text(shown.collect())
    }
}

/// What the fonts lack is shown by its code point, so that distinct names stay distinct.
pub fn glyphs(text: &str) -> Vec<Glyph> {
    // Each accent nests a group, and TeX allows few of those.
    const MAX_CLUSTER: usize = 4;
    let letters: Vec<char> = text.chars().collect();
    letters
        .chunk_by(|_, &next| !next.is_ascii() && look_up(ACCENTS, next).is_some())
        .flat_map(|cluster| cluster.chunks(MAX_CLUSTER))
        .map(|cluster| Glyph::accented(cluster).unwrap_or_else(|| Glyph::code_points(cluster)))
        .collect()
}

/// The text with LaTeX's special characters escaped.
pub fn escaped(text: &str) -> String {
    let escape = |letter| match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => r"\textbackslash{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        _ if letter.is_control() => " ".into(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

/// The text for text mode, such as a table's cell.
pub fn latex_text(text: &str) -> String {
    let written = glyphs(text).into_iter().map(|glyph| match glyph {
        // At the start of a table's row, these would belong to the line break before.
        Glyph::Text(sign) if sign == "[" || sign == "*" => format!("{{{sign}}}"),
        _ => glyph.in_text_mode(),
    });
    written.collect()
}
