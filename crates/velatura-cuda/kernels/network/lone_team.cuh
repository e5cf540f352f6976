// A part of a cluster's only team, for levels with few windows. Nothing else hides its waits, so it keeps a second
// product under way, and begins the merge and the projection on the parts' first slabs before the second have come.
#pragma once
#include "team.cuh"

struct LoneTeam : Teams<1, 2 * EXCHANGE_BYTES>::Part {
  using Team = Teams<1, 2 * EXCHANGE_BYTES>;
  using Shared = Team::Shared;
  static constexpr int SLABS = Team::SLABS, PARTS = Team::PARTS;

  // The first head's keys and values overwrite its matrix.
  const Exchange exchanges[2] = {{Shared{}, Team::buffer_at(side, 0) - group * EXCHANGE_BYTES, group},
                                 {Shared{}, Team::SCRATCH, group}};

  // The tables take turns. A part that has given to one has read the other, so no table needs a wait to be free, and
  // its two barriers are those of the parts' first and second slabs.
  static DEVICE void open_table(u32 table) { Team::of_table(table).open(128 * Team::SIDES, 128 * Team::SIDES); }
  DEVICE u32 filled(u32 slab) const { return Team::of_table(table_uses % 2).filled + 8 * slab; }

  DEVICE void give(const Codes& c, u32 slab) const {
    const u32 offset = table_uses % 2 * Team::TABLE_BYTES + slab * Team::SLAB_BYTES;
    send_to_partner(own_row + offset, c, filled(slab));
    put(c, offset);
    // Each warp expects as much as its counterpart sends.
    if (elected()) expect_bytes(filled(slab), Team::SLAB_BYTES / 4);
    arrive(filled(slab));
  }

  // One slab of each part, to every `stride`th of `slabs`.
  DEVICE void take(Codes* slabs, u32 slab, u32 stride) const {
    await_barrier(filled(slab), table_uses / 2 % 2);
    acquire_from_partner();
    UNROLL for (int from = 0; from < PARTS; ++from) slabs[from * stride] = given(table_uses % 2, from, slab);
  }

  // `take` has waited for all that the partner sends.
  DEVICE void await_partner() const {}

  // The merge or the projection, of what the parts have given.
  DEVICE Halves<64> product(const Codes (&skip)[2], Team::Round round) {
    const Shared weights = await_buffer(Team::PRODUCT, round);
    Halves<64> acc;
    start_from_skip(acc, skip, weights.at(64 * Team::C));
    Codes all[2][PARTS];
    UNROLL for (int slab = 0; slab < 2; ++slab) {
      take(all[slab], slab, 1);
      weights.begin<PARTS>(acc, all[slab], slab * PARTS * 32 * 64, FROM_ACCUMULATOR);
    }
    ++table_uses;
    weights.finish(acc);
    leave_buffer(Team::PRODUCT);
    return acc;
  }

  // Gives this part's experts.
  DEVICE void experts(Codes (&x)[SLABS], bool may_overflow) const {
    const Shared first = await_buffer(0, Team::FEED_FORWARD);
    Halves<128> hidden;
    begin_in_turn(first, hidden, x, FROM_ZERO);
    first.finish(hidden);
    Codes h[4];
    activate(hidden, h, may_overflow);

    const Shared second = await_buffer(1, Team::FEED_FORWARD);
    Halves<32> m;
    rota.await();
    first.begin<4>(m, h, 128 * Team::C, FROM_ZERO);
    second.begin<SLABS>(hidden, x, 0, FROM_ZERO);
    rota.pass();
    first.finish<1>(m);
    give(quantise(m), 0);
    leave_buffer(0);

    second.finish(hidden);
    activate(hidden, h, may_overflow);
    second.multiply<4>(m, h, 128 * Team::C);
    give(quantise(m), 1);
    leave_buffer(1);
  }

  // Gives this part's slabs of a tile, and takes all.
  DEVICE void trade(const Codes (&own)[2], Codes (&all)[SLABS]) {
    UNROLL for (int slab = 0; slab < 2; ++slab) give(own[slab], slab);
    UNROLL for (int slab = 0; slab < 2; ++slab) take(all + slab, slab, 2);
    ++table_uses;
  }

  template <class Head, class Then = Nothing>
  static DEVICE void prepare(Head& head, Halves<96>& z, const Shared& weights, Then then = {}) {
    head.prepare(z, weights.at(Team::Head::SCALE)->x, weights.at(Team::Head::PRIOR), then);
  }

  // Gives this part's heads.
  DEVICE void heads(Codes (&x)[SLABS]) const {
    const Shared stage;
    const Shared first = await_buffer(0, Team::ATTENTION);
    Halves<96> z;
    WindowHead one = {stage, exchanges[0]}, two = {stage, exchanges[1]};
    begin_in_turn(first, z, x, FROM_ZERO);
    stage.finish(z);
    prepare(one, z, first);

    const Shared second = await_buffer(1, Team::ATTENTION);
    rota.await();
    one.begin_scores();
    second.begin<SLABS>(z, x, 0, FROM_ZERO);
    rota.pass();
    stage.finish<1>(one.e);
    one.softmax();
    one.begin_values();
    stage.finish(z, one.a);
    give(quantise(one.a), 0);
    leave_buffer(0);
    prepare(two, z, second, [&] { leave_buffer(1); });
    two.begin_scores();
    stage.finish(two.e);
    two.softmax();
    two.begin_values();
    stage.finish(two.a);
    give(quantise(two.a), 1);
  }
};
