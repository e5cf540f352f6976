// A whole narrow or expert block in one kernel: a warpgroup takes a window from its input to its output, in place.
#pragma once
#include "attention.cuh"
#include "half_step.cuh"
#include "schedule.cuh"

// Where a block's input comes from. The last three are for narrow blocks, whose skip then takes unrounded halves.
enum Input {
  PLAIN,
  // The lanes and the adapter.
  ENTRY,
  // The lateral and `narrow` of the deeper tensor.
  MERGE,
  // The lateral and the scaled deeper tensor. This block ends in the head.
  SURFACE,
};

template <int C, Input INPUT, int GROUPS, int REGISTERS>
struct WholeBlock {
  static constexpr int HEADS = C / 32;
  static constexpr u32 EXPERT_BYTES = 128 * (C + 32), VECTOR_BYTES = 2 * C;

  // The packed weights, in order.
  static constexpr u32 MERGE_MATRIX = HEADS * EXPERT_BYTES;
  static constexpr u32 QKV = MERGE_MATRIX + (C > 32 ? C * C : 0);
  static constexpr u32 PROJECT = QKV + 3 * C * C;
  static constexpr u32 FFN_SKIP = PROJECT + C * C;
  static constexpr u32 ATTN_SKIP = FFN_SKIP + VECTOR_BYTES;
  static constexpr u32 SCALES = ATTN_SKIP + VECTOR_BYTES;
  // The adapter, `narrow` or the head, then the vectors of a merge.
  static constexpr u32 END_MATRIX = SCALES + 128;
  static constexpr u32 LATERAL_SCALE = END_MATRIX + (INPUT == PLAIN ? 0 : INPUT == ENTRY ? 4096 : 2048);
  static constexpr u32 DEEP_SCALE = LATERAL_SCALE + VECTOR_BYTES;
  static constexpr u32 PRIORS = LATERAL_SCALE + (INPUT == MERGE || INPUT == SURFACE ? 2 * VECTOR_BYTES : 0);
  static constexpr u32 WEIGHT_BYTES = PRIORS + HEADS * PRIOR_BYTES;
  // Experts that arrive in pieces of their own.
  static constexpr int EARLY = C > 32 ? HEADS : 0;

  using Shared = Stage<WEIGHT_BYTES + GROUPS * EXCHANGE_BYTES>;
  static constexpr Shape SHAPE = {WEIGHT_BYTES, Shared::TOTAL, GROUPS, REGISTERS, C, STARTS_EARLY};

  // What a window reads from memory.
  struct Source {
    Codes x[HEADS];
    u32 deep[INPUT == MERGE ? 4 : 2];
  };

  const Args& args;
  Shared stage;

  // Depth 0 lies over the lanes, so its tokens keep their pixels' places: the index of this lane's first pixel.
  DEVICE size_t pixel(const Quarter& q) const {
    return size_t(4 * q.position.y + first_slot() / 4) * args.level.width + (4 * q.position.x + first_slot() % 4);
  }

  template <class T>
  DEVICE T* codes_at(T* tensor, const Quarter& q) const {
    return INPUT == ENTRY || INPUT == SURFACE ? tensor + 2 * pixel(q) + lane() % 4 : tile_at(tensor, q.tile, HEADS);
  }

  DEVICE size_t deeper_word(const Quarter& q, u32 slabs) const {
    return Level{args.other_level.width, args.other_level.height, false}.word(deeper_token(q.position), slabs);
  }

  DEVICE Source fetch(const Quarter& q) const {
    Source s = {};
    if (!q.inside) return s;
    if (INPUT == ENTRY) {
      const u32* lanes = reinterpret_cast<const u32*>(args.input) + 8 * pixel(q) + lane() % 4;
      s.x[0] = {__ldcg(lanes), __ldcg(lanes + 8), __ldcg(lanes + 4), __ldcg(lanes + 12)};
    } else {
      UNROLL for (int slab = 0; slab < HEADS; ++slab) s.x[slab] = load_slab(codes_at(args.input, q), slab);
    }
    // A merge with dead depths has no deeper tensor.
    if (INPUT == SURFACE || (INPUT == MERGE && args.other)) {
      constexpr int SLABS = INPUT == MERGE ? 2 : 1;
      const u32* deep = args.other + deeper_word(q, SLABS);
      UNROLL for (int i = 0; i < 2 * SLABS; ++i) s.deep[i] = __ldcg(deep + i / 2 * 128 + i % 2 * 2);
    }
    return s;
  }

  // A narrow block's input, before it is rounded to codes.
  DEVICE Halves<32> unrounded_input(const Source& s) const {
    const u32 *x = s.x[0].r, *d = s.deep;
    if constexpr (INPUT == PLAIN) return widen(s.x[0]);
    if constexpr (INPUT == ENTRY)
      return multiply_halves<32>(Halves<16>{x[0], x[1], x[2], x[3]}, stage.at(END_MATRIX), args.software_half_step);
    Halves<32> deep;
    if constexpr (INPUT == MERGE) {
      Codes out[2] = {{d[0], d[0], d[1], d[1]}, {d[2], d[2], d[3], d[3]}};
      stage.template multiply<2>(deep, out, END_MATRIX);
    } else {
      start_from_skip(deep, 0, widen({d[0], d[0], d[1], d[1]}), stage.at(DEEP_SCALE));
    }
    return merge_lateral(s.x[0], Factors(stage.at(LATERAL_SCALE), 0), deep.r);
  }

  // Fills `slabs` one by one. Four turns stay a loop, or the compiler puts off their rounding and runs out of registers.
  template <class Make>
  static DEVICE void each_slab(Codes (&slabs)[HEADS], Make make) {
    constexpr int TURNS_UNROLLED = HEADS > 2 ? 1 : HEADS;
    UNROLL for (Codes& slab : slabs) slab = {};
#pragma unroll TURNS_UNROLLED
    for (int i = 0; i < HEADS; ++i) {
      const Codes made = make(i);
      UNROLL for (int j = 0; j < HEADS; ++j) slabs[j] = j + 1 < HEADS ? slabs[j + 1] : made;
    }
  }

  DEVICE void expert(Halves<32>& acc, Codes* x, int index, Start start) const {
    Halves<128> hidden;
    stage.template multiply<HEADS>(hidden, x, index * EXPERT_BYTES);
    Codes h[4];
    activate(hidden, h, args.hidden_may_overflow);
    stage.template multiply<4>(acc, h, index * EXPERT_BYTES + 128 * C, start);
  }

  DEVICE Halves<C> feed_forward(Source& s) const {
    Halves<C> f;
    if constexpr (C == 32) {
      const Halves<32> x_raw = unrounded_input(s);
      if (INPUT != PLAIN) s.x[0] = quantise(x_raw);
      start_from_skip(f, 0, x_raw, stage.at(FFN_SKIP));
      expert(f, s.x, 0, FROM_ACCUMULATOR);
    } else {
      Codes m[HEADS];
      each_slab(m, [&](int i) {
        Halves<32> acc;
        expert(acc, s.x, i, FROM_ZERO);
        stage.await_weights(i + 1);
        return quantise(acc);
      });
      start_from_skip(f, s.x, stage.at(FFN_SKIP));
      stage.template multiply<HEADS>(f, m, MERGE_MATRIX, FROM_ACCUMULATOR);
    }
    return f;
  }

  // Attention and the projection: turns `f` into `raw`.
  DEVICE void attend(Halves<C>& f, u32 group) const {
    Codes rounded[HEADS], a[HEADS];
    quantise_all(f, rounded);
    if (INPUT != PLAIN && args.has_zero_skip) rounded[0] = without_nans(rounded[0]);
    each_slab(a, [&](int head) {
      Halves<96> z;
      stage.template multiply<HEADS>(z, rounded, QKV + head * 96 * C);
      const u32 scale = reinterpret_cast<const u32*>(stage.at(SCALES))[head];
      return attend_window(stage, WEIGHT_BYTES, group, z, scale, stage.at(PRIORS + head * PRIOR_BYTES));
    });
    if constexpr (C == 32) start_from_skip(f, 0, f, stage.at(ATTN_SKIP));
    else start_from_skip(f, rounded, stage.at(ATTN_SKIP));
    stage.template multiply<HEADS>(f, a, PROJECT, FROM_ACCUMULATOR);
  }

  DEVICE void store(Halves<C>& raw, const Quarter& q) const {
    if constexpr (INPUT == SURFACE) {
      const Halves<8> head = multiply_halves<8>(raw, stage.at(END_MATRIX), args.software_half_step);
      u32* out = args.extra + 2 * pixel(q) + lane() % 4;
      if (lane() % 4 < 2) out[0] = add2(head.r[0], 0), out[2] = add2(head.r[1], 0);
    } else {
      if (INPUT != MERGE && args.other) store_pooled(args.other + deeper_word(q, HEADS), raw);
      store_codes(codes_at(args.output, q), raw, C == 32 && args.has_zero_skip);
    }
  }

  static DEVICE void run(const Args& args) { WholeBlock{args}.over_windows(); }

  DEVICE void over_windows() {
    Windows windows(args);
    const u32 group = warpgroup();
    stage.template load_weights<EARLY>(args, WEIGHT_BYTES, EXPERT_BYTES);
    Quarter next = windows.own();
    Source source = fetch(next);
    while (windows.more()) {
      const Quarter own = next;
      Halves<C> f = feed_forward(source);
      windows.advance();
      next = windows.own();
      // The next window's input is fetched as early as there are registers for it.
      if (C < 128) source = fetch(next);
      attend(f, group);
      if (C == 128) source = fetch(next);
      if (own.inside) store(f, own);
    }
  }
};
