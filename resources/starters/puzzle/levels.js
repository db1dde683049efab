// One character is one tile. `moves` is the budget: leave room above the shortest solution.
//
//   .  snow    P  penguin    C  crate    *  star (needs a crate)
//   #  rock    _  ice (crates slide)     a space is water (a crate makes a bridge)

export const levels = [
  {
    name: "First Delivery",
    hint: "Push a crate onto every star",
    moves: 12,
    map: [
      " .....#",
      ".P.C.*.",
      "#...C..",
      " ...*. ",
    ],
  },
  {
    name: "Slippery",
    hint: "Crates slide across ice",
    moves: 22,
    map: [
      "....  .#",
      ".PC___*.",
      "..C___..",
      "#..___..",
      "  ....* ",
    ],
  },
  {
    name: "Mind the Gap",
    hint: "A crate in the water makes a bridge",
    moves: 26,
    map: [
      "#... ..#",
      ".PC. ...",
      "..C. ..*",
      " ... .. ",
    ],
  },
  {
    name: "Backstop",
    hint: "One crate can stop another",
    moves: 30,
    map: [
      "  .#..  ",
      "...___*#",
      ".CC. _  ",
      "P..# *. ",
    ],
  },
  {
    name: "The Big Order",
    hint: "Stuck? Undo or reset costs nothing",
    moves: 32,
    map: [
      " ...  ..#",
      "..C.. ..*",
      ".PC__ _..",
      "#.C.. ...",
      " ..*   . ",
    ],
  },
];
