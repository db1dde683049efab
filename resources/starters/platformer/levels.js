// One character is one tile. Put creatures and things in the row just above an island.
//
//   =  island     ~  drifting island     F  fox       L  lantern (the goal)
//   *  firefly    M  bouncy mushroom     B  beetle    ^  thorns
//
// The fox jumps 3 tiles up or across a gap of 4. A mushroom throws it 7 tiles up.

export const levels = [
  {
    name: "Dusky Meadow",
    hint: "Hold jump to leap higher",
    sky: "dusk",
    map: [
      "                                  *                ",
      "                                     * *           ",
      "                                           *       ",
      "                                 *  =====          ",
      "              * *                              L   ",
      "                   *                        ====== ",
      "         *   ====                *                 ",
      "     *                 *   *                       ",
      "  F     ===               B      M                 ",
      "======              ========  =====                ",
      "                                                   ",
    ],
  },
  {
    name: "Drifting Isles",
    hint: "Bounce on beetles, hop over thorns",
    sky: "midnight",
    map: [
      "                             * *                        ",
      "                               B    *                   ",
      "                         *  =====                       ",
      "                                       *                ",
      "                                      ~~~    *          ",
      "                 *       *                      *       ",
      "          *                                     B    L  ",
      "     *           ^                          ============",
      "  F      ~~~   =====     M                              ",
      "======                =====                             ",
      "                                                        ",
    ],
  },
  {
    name: "First Light",
    hint: "One last lantern before morning",
    sky: "dawn",
    map: [
      "                                                              ",
      "           *                                     *         L  ",
      "              * B                                     *  =====",
      "         *  ======  *                              ====       ",
      "                       *                                      ",
      "                      ~~~  *                    *             ",
      "                                 *      *                     ",
      "                                                              ",
      "  F     M                        ^   B         M              ",
      "=====  ===                   ==========  ==  ====             ",
      "                                                              ",
    ],
  },
];
