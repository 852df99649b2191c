//! The members and scores of a run. Each is a function of its number, so both sides get the same
//! ones, and a hundred million of them take no memory here.

/// How many boards a global read spans.
pub const BUCKETS: u64 = 128;

/// A kind of input. Its texts are templates; those in pairs are the peer's, then rankboard's.
#[derive(Clone, Copy)]
pub struct Shape {
    /// What `{member}`, `{score}` and `{delta}` stand for.
    pub member: &'static str,
    pub score: [&'static str; 2],
    pub delta: [&'static str; 2],
    /// Run once, before the load.
    pub create: [&'static str; 2],
    /// Adds one batch of members.
    pub load: [&'static str; 2],
    pub layout: Layout,
    /// Nine requests in ten go to the same ten members.
    pub hot: bool,
}

/// One board of random 13-byte ids with skewed scores.
pub const PLAIN: Shape = Shape {
    member: "{id}",
    score: ["{points}"; 2],
    delta: ["{gain}"; 2],
    create: [""; 2],
    load: ["ZADD {key} ( {score} {member} )x100", "LB.MSET {key} ( {score} {member} )x100"],
    layout: Layout::OneBoard,
    hot: false,
};

pub const BUCKETED: Shape = Shape { layout: Layout::Buckets, ..PLAIN };

pub const SMALL_BOARDS: Shape = Shape {
    load: ["ZADD {key} ( {score} {member} )x10", "LB.MSET {key} ( {score} {member} )x10"],
    layout: Layout::BoardsOf(10),
    ..PLAIN
};

#[derive(Clone, Copy)]
pub enum Layout {
    OneBoard,
    Buckets,
    BoardsOf(u64),
}

#[derive(Clone, Copy)]
pub struct Data {
    pub shape: Shape,
    pub members: u64,
}

impl Data {
    pub fn per_board(&self) -> u64 {
        match self.shape.layout {
            Layout::OneBoard => self.members,
            Layout::Buckets => self.members / BUCKETS,
            Layout::BoardsOf(size) => size,
        }
    }

    /// Members of one batch of the load share a board.
    pub fn board_of(&self, member: u64) -> u64 {
        match self.shape.layout {
            Layout::OneBoard => 0,
            Layout::Buckets => member / 100 % BUCKETS,
            Layout::BoardsOf(size) => member / size,
        }
    }

    pub fn random_member(&self, item: u64) -> u64 {
        let hot = self.shape.hot && !random(item, 1).is_multiple_of(10);
        random(item, 2) % if hot { 10 } else { self.members }
    }
}

/// What the fields of a template are computed from.
pub struct Draw<'a> {
    pub data: &'a Data,
    /// Rises with every entry of every request.
    pub item: u64,
    /// The turn within a repeated group.
    pub turn: u64,
    pub member: u64,
}

impl Draw<'_> {
    /// Where a page of 100 rows starts, from 0.
    fn depth(&self) -> u64 {
        random(self.item, 3) % (self.data.per_board().saturating_sub(100) + 1)
    }
}

pub type Field = fn(&Draw) -> String;

pub fn field(name: &str) -> Field {
    match name {
        "key" => |draw| key(draw.data.board_of(draw.member)),
        "bucket" => |draw| key(draw.turn),
        "id" => |draw| id(draw.member),
        "name" => |draw| mixed_id(draw.member),
        "number" => |draw| (1_000_000 + draw.member).to_string(),
        "uuid" => |draw| uuid(draw.member),
        "points" => |draw| points(draw.item).to_string(),
        "gain" => |draw| (1 + random(draw.item, 4) % 100).to_string(),
        "cents" => |draw| format!("{:02}", random(draw.item, 5) % 100),
        "item" => |draw| draw.item.to_string(),
        // Nine digits that fall as time passes, which is how a sorted set keeps first-come order.
        "countdown" => |draw| (999_999_999 - draw.item % 900_000_000).to_string(),
        "start" => |draw| draw.depth().to_string(),
        "stop" => |draw| (draw.depth() + 99).to_string(),
        "stop25" => |draw| (draw.depth() + 24).to_string(),
        "to25" => |draw| (draw.depth() + 25).to_string(),
        "from" => |draw| (draw.depth() + 1).to_string(),
        "to" => |draw| (draw.depth() + 100).to_string(),
        _ => panic!("no field is named {name}"),
    }
}

pub fn key(board: u64) -> String {
    format!("board:{board}")
}

/// Thirteen digits in base 36, which hold 64 bits, so no two members share an id.
pub fn id(member: u64) -> String {
    let bits = random(member, 6);
    (0..13)
        .filter_map(|place| char::from_digit((bits / 36u64.pow(place) % 36) as u32, 36))
        .collect()
}

/// From 6 to 20 bytes, 13 on average. The first six differ for every member.
fn mixed_id(member: u64) -> String {
    let unique = member * 1_000_000_007 % 36u64.pow(6);
    let digits =
        (0..6).filter_map(|place| char::from_digit((unique / 36u64.pow(place) % 36) as u32, 36));
    let filler = id(member) + "x";
    digits.chain(filler.chars().take((random(member, 10) % 15) as usize)).collect()
}

fn uuid(member: u64) -> String {
    let mut text = format!("{:016x}{:016x}", random(member, 7), random(member, 8));
    for place in [20, 16, 12, 8] {
        text.insert(place, '-');
    }
    text
}

/// A whole number from lognormal(7, 1.5), below a million. Half are under 1,100, so ties abound.
fn points(item: u64) -> u64 {
    let [radius, angle] = [9, 11].map(|stream| random(item, stream) as f64 / u64::MAX as f64);
    let normal = (-2.0 * radius.ln()).sqrt() * (std::f64::consts::TAU * angle).cos();
    ((7.0 + 1.5 * normal).exp() as u64).min(999_999)
}

/// The `n`th number of a SplitMix64 stream; distinct for distinct `n`.
fn random(n: u64, stream: u64) -> u64 {
    let mut bits = (n + (stream << 56)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
