// For `mma.sync`, the blocks of 128 or of 256 channels in one launch, in which a window goes through a block on chip.
//
// A thread block takes one window at a time. Each of its warps holds all 64 tokens, and is a part: one expert, one
// head, and 32 outputs of the merge and of the projection. Between the products, the parts give each other their codes
// through shared memory. Each streams its own weights.
//
// Thread blocks draw tickets, which number the windows of one block of the network and then those of the next. So a
// wait for a tile is always for a ticket that a running thread block holds, however few of them run at once.
#pragma once
#include "steps.cuh"
#include "warp_tiles.cuh"

DEVICE uint4 load_shared(u32 address) {
  uint4 v;
  asm volatile("ld.shared.v4.b32 {%0,%1,%2,%3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "r"(address));
  return v;
}

// Adds one to the counters of the lanes that want it, after all that the warp has written.
DEVICE void count_if(bool wanted, Counter& counter) {
  __syncwarp();
  if (wanted) asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(&counter) : "memory");
  __syncwarp();
}

// One warp's weights, in the order of their use. They come in pieces, through a ring in shared memory.
class WeightStream {
  const uint4* source;
  const u32 ring;
  u32 slot = 0;

  DEVICE void fetch(bool wanted) {
    if (wanted) UNROLL for (int i = 0; i < 4; ++i) copy_vector(ring + slot + 16 * lane() + 512 * i, source + 32 * i);
    commit_copies();
    source += PIECE_BYTES / 16;
    slot = slot == (SLOTS - 1) * PIECE_BYTES ? 0 : slot + PIECE_BYTES;
  }

 public:
  static constexpr u32 PIECE_BYTES = 2048, SLOTS = 3, RING_BYTES = SLOTS * PIECE_BYTES;

  DEVICE WeightStream(const uint4* weights, u32 ring) : source(weights + lane()), ring(ring) {
    UNROLL for (u32 i = 0; i < SLOTS; ++i) fetch(true);
  }

  // Calls `read` with the address of the next piece. At least `left` more come after it.
  template <class Read>
  DEVICE void next(u32 left, Read read) {
    await_own_copies<SLOTS - 1>();
    __syncwarp();
    read(ring + slot);
    __syncwarp();
    fetch(left >= SLOTS);
  }

  // A piece is one slab of 64 outputs, or two of 32.
  template <int N>
  DEVICE void next(Operands<N> (&slabs)[64 / N], u32 left = SLOTS) {
    next(left, [&](u32 piece) {
      UNROLL for (int i = 0; i < 64 / N; ++i) slabs[i] = Operands<N>::at(piece + 32 * N * i + Operands<N>::row());
    });
  }
};

template <int C>
struct WarpTeam {
  static constexpr int PARTS = C / 32, TILES = 4;

  // A part's weights: expand and contract for each half of the hidden channels, the merge, query and key, value, the
  // prior tile by tile, and the projection. After these pieces come the two skip vectors and the scale.
  static constexpr u32 PIECE_COUNT = 2 * (PARTS + 1) + PARTS / 2 + PARTS + PARTS / 2 + TILES + PARTS / 2;
  static constexpr u32 VECTORS = PIECE_COUNT * WeightStream::PIECE_BYTES, SCALE = VECTORS + 128;
  static constexpr u32 WEIGHT_BYTES = SCALE + 128;

  static constexpr u32 TABLE_BYTES = 64 * C, TICKET = 2 * TABLE_BYTES, RINGS = TICKET + 128;
  static constexpr u32 SHARED_BYTES = RINGS + PARTS * WeightStream::RING_BYTES;
  static constexpr Shape SHAPE = {WEIGHT_BYTES, SHARED_BYTES, PARTS / 4, 255, 32, STARTS_EARLY};

  using Window = Halves<32>[TILES];

  // A window's codes, as [slab][tile][lane].
  struct Table {
    uint4* first;

    DEVICE void take(Codes (&c)[TILES], u32 slab) const {
      EACH_TILE(t, TILES) {
        const uint4 v = first[128 * slab + 32 * t];
        c[t] = {v.x, v.y, v.z, v.w};
      }
    }

    // Returns when every part has given its slab, and so has also stopped reading the other table.
    DEVICE void give(const Codes (&c)[TILES], u32 slab) const {
      EACH_TILE(t, TILES) first[128 * slab + 32 * t] = {c[t].r[0], c[t].r[1], c[t].r[2], c[t].r[3]};
      __syncthreads();
    }
  };

  // One thread draws the thread block's next ticket, and later shows it to the others.
  static DEVICE u32 draw_ticket(Counters& counters) {
    return threadIdx.x == 0 ? atomicAdd(&counters.tickets.count, 1) : 0;
  }
  static DEVICE void show_ticket(u32 drawn) {
    if (threadIdx.x == 0) SHARED[TICKET / 16].x = drawn;
  }
  static DEVICE u32 shown_ticket() { return uniform(SHARED[TICKET / 16].x); }

  // One warp's work on one window. Most weights rule out NaN; others take the CAREFUL copy.
  template <bool CAREFUL>
  struct Part {
    const Step& step;
    const u32 window, part;
    const Args& args = step.args;
    const uint4* const weights = args.weights + part * (WEIGHT_BYTES / 16);
    WeightStream stream = {weights, Stage<0>{}.address(RINGS + part * WeightStream::RING_BYTES)};
    // The skip connections' codes, and the experts' or the heads'.
    const Table trunk = {SHARED + lane()}, side = {SHARED + TABLE_BYTES / 16 + lane()};

    template <bool IS_LAST = false, int N>
    DEVICE void multiply(Halves<N> (&acc)[TILES], const Table& table) {
      constexpr int SLABS = 64 / N, COUNT = PARTS / SLABS;
      // A loop, so that a window's code fits the instruction cache.
#pragma unroll 1
      for (int piece = 0; piece < COUNT; ++piece) {
        Operands<N> b[SLABS];
        stream.next(b, IS_LAST ? COUNT - 1 - piece : WeightStream::SLOTS);
        UNROLL for (int i = 0; i < SLABS; ++i) {
          Codes a[TILES];
          table.take(a, SLABS * piece + i);
          multiply_slab(acc, a, b[i]);
        }
      }
    }

    // The merge or the projection, of what the parts have made.
    template <bool IS_LAST>
    DEVICE void product(Window& acc, const Codes (&made)[TILES], const Factors& skip_scale) {
      Codes skip[TILES];
      trunk.take(skip, part);
      EACH_TILE(t, TILES) {
        const Halves<32> source = widen(skip[t]);
        UNROLL for (int i = 0; i < 8; ++i) acc[t].r[i] = mul2(source.r[i], skip_scale.r[i / 2]);
      }
      side.give(made, part);
      multiply<IS_LAST>(acc, side);
    }

    DEVICE void expert(Codes (&made)[TILES]) {
      Window acc = {};
#pragma unroll 1
      for (int half = 0; half < 2; ++half) {
        Halves<64> hidden[TILES] = {};
        multiply(hidden, trunk);
        Codes h[2][TILES];
        activate_tiles(hidden, h, CAREFUL);
        Operands<32> contract[2];
        stream.next(contract);
        UNROLL for (int slab = 0; slab < 2; ++slab) multiply_slab(acc, h[slab], contract[slab]);
      }
      EACH_TILE(t, TILES) made[t] = quantise(acc[t]);
    }

    DEVICE KeysAndValues qkv(Codes (&queries)[TILES], u32 scale) {
      KeysAndValues head;
      Halves<64> z[TILES] = {};
      multiply(z, trunk);
      EACH_TILE(t, TILES) {
        normalise(z[t]);
        scale_query(z[t], scale);
        Codes q = quantise(z[t], 0), k = quantise(z[t], 1);
        if (CAREFUL) q = without_nans(q), k = without_nans(k);
        queries[t] = q;
        head.set_keys(t, k);
      }
      Window v = {};
      multiply(v, trunk);
      EACH_TILE(t, TILES) head.set_values(t, quantise_values(v[t]));
      return head;
    }

    // Turns queries into results, two tiles at a time.
    DEVICE void attend(Codes (&codes)[TILES], const KeysAndValues& head) {
      UNROLL for (int first = 0; first < TILES; first += 2) {
        Halves<64> e[2];
        EACH_TILE(t, 2) stream.next(TILES - 1 - (first + t) + PARTS / 2, [&](u32 piece) {
          e[t] = gather_prior([&](int i) { return load_shared(piece + 512 * i + 16 * lane()); });
        });
        head.attend(codes + first, codes + first, e);
      }
    }

    DEVICE void perform(Counters& counters) {
      const Factors ffn_skip(weights + VECTORS / 16, 0);
      const Quarter watched = quarter_of(args, window, lane() % TILES);
      Counter& counter = counters.tiles[watched.inside ? watched.tile : 0];
      if (step.tile_count) await_count(counter, watched.inside ? step.tile_count : 0);
      __syncwarp();
      Codes codes[TILES];
      EACH_TILE(t, TILES) {
        const Quarter q = quarter_of(args, window, t);
        codes[t] = load_slab(tile_or_zeros(args.input, q.tile, PARTS, q.inside), part);
      }
      trunk.give(codes, part);

      expert(codes);
      const u32 scale = weights[SCALE / 16].x;
      Window acc;
      product<false>(acc, codes, ffn_skip);
      EACH_TILE(t, TILES) codes[t] = quantise(acc[t]);
      trunk.give(codes, part);

      const KeysAndValues head = qkv(codes, scale);
      const Factors attn_skip(weights + VECTORS / 16, 1);
      const u32 drawn = draw_ticket(counters);
      attend(codes, head);
      show_ticket(drawn);
      product<true>(acc, codes, attn_skip);

      EACH_TILE(t, TILES) {
        const Quarter q = quarter_of(args, window, t);
        if (!q.inside) continue;
        store_codes(tile_at(args.output, q.tile, PARTS) + 32 * part, acc[t]);
        if (args.other) store_pooled(pooled_words(args, q, PARTS) + 128 * part, acc[t]);
      }
      count_if(step.is_awaited && lane() < TILES && watched.inside, counter);
    }
  };

  static DEVICE void run(const ChainArgs& chain) {
    const auto windows = [&](u32 index) { return chain.steps[index].rows.value; };
    u32 tickets = 0;
#pragma unroll 1
    for (u32 index = 0; index < u32(chain.length); ++index) tickets += windows(index);
    await_previous_kernel();
    show_ticket(draw_ticket(*chain.counters));
    __syncthreads();

    const u32 part = uniform(threadIdx.x / 32);
    u32 index = 0, first = 0;
    for (u32 ticket = shown_ticket(); ticket < tickets; ticket = shown_ticket()) {
      while (ticket - first >= windows(index)) first += windows(index++);
      const Step& step = chain.steps[index];
      prefetch_next_weights(step.args, ticket - first);
      if (step.args.hidden_may_overflow | step.args.qkv_may_overflow)
        Part<true>{step, ticket - first, part}.perform(*chain.counters);
      else Part<false>{step, ticket - first, part}.perform(*chain.counters);
    }
  }
};
