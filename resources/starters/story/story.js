// The story. A line is [who, words, mood]: `who` is a key of settings.cast, or "" for narration, and a mood is
// "happy" or "sad". {pip} stands for that one's name. After its lines, a page has `choices`, a `next` page or an `ending`.
// A choice may `need` a thing in the bag; a page may `give` one, `take` one, or begin a `chapter`.

export const chapters = [
  { name: "The Harbour", place: "harbour", guest: "otter", page: "harbour" },
  { name: "Whisper Wood", place: "wood", guest: "owl", page: "wood" },
  { name: "The Dark Lighthouse", place: "lighthouse", guest: "badger", page: "lighthouse" },
];

export const endings = {
  light: { heading: "The light is lit", message: "A small boat turns for home, and Old Wick runs to meet it." },
  friend: { heading: "Tea for two", message: "The lamp stays dark till morning, but nobody waits alone." },
  bed: { heading: "Undelivered", message: "You dream of a light that never comes on.", isLost: true },
};

export const pages = {
  harbour: {
    chapter: 0,
    lines: [
      ["", "The sun is going down on Thimble Bay, and one letter is left in {pip}'s bag."],
      ["otter", "No name on it? Smells of lamp oil to me. Lend a paw with this net, and I'll think."],
    ],
    choices: [{ words: "Help with the net", to: "net" }, { words: "Hurry on", to: "wood" }, { words: "Go home to bed", to: "bed" }],
  },
  net: {
    give: "Matches",
    lines: [
      ["otter", "Fine knots! Take my matches. It's a dark night for anyone out at sea.", "happy"],
      ["pip", "Thank you! I'll ask in the wood. Owls read everything.", "happy"],
    ],
    next: "wood",
  },
  bed: { lines: [["pip", "It can wait until morning. It's only a letter, isn't it?", "sad"]], ending: "bed" },

  wood: {
    chapter: 1,
    lines: [["owl", "I know whose it is. But first, a riddle: what has one eye, and winks at ships all night?"]],
    choices: [{ words: "A lighthouse", to: "right" }, { words: "A cheeky pirate", to: "wrong" }],
  },
  right: {
    give: "Moon tea",
    lines: [["owl", "Just so. And tonight it isn't winking. Take Old Wick his letter, and some of my tea.", "happy"]],
    next: "lighthouse",
  },
  wrong: { lines: [["owl", "Hoo! Better than my answer. But try the lighthouse, dear. It has gone dark.", "happy"]], next: "lighthouse" },

  lighthouse: {
    chapter: 2,
    lines: [
      ["badger", "I let the lamp go out. No ship has come this way since my daughter sailed.", "sad"],
      ["pip", "Then I think this is for you."],
      ["badger", "“Home on Friday night. Leave the light on.” But that's tonight, and I haven't a single match!"],
    ],
    choices: [
      { words: "Strike a match", need: "Matches", to: "light" },
      { words: "Brew the moon tea", need: "Moon tea", to: "tea" },
      { words: "Stay and keep watch", to: "watch" },
    ],
  },
  light: {
    take: "Matches",
    isLit: true,
    lines: [["", "The great lamp coughs, glows, and throws its beam across the bay."], ["badger", "There! A sail! Oh, {pip}, look!", "happy"]],
    ending: "light",
  },
  tea: { take: "Moon tea", lines: [["badger", "She'll anchor till dawn, she's a sensible girl. My, that's good tea.", "happy"]], ending: "friend" },
  watch: { lines: [["badger", "You'd sit up with an old badger? Then I'll put the kettle on.", "happy"]], ending: "friend" },
};
