// One kernel for each `Stage` of velatura-frame but the network.

#include "compose.cuh"
#include "lanes.cuh"
#include "scale.cuh"

// src/frame/stages.rs launches blocks of 64 by 4 threads, and each thread takes this many rows.
constexpr u32 ROWS = 4;

#define KERNEL(name) extern "C" __global__ void __launch_bounds__(256, 4) name(const Args args)

template <class F> DEVICE void sweep(Size size, F pixel) {
  u32 x = blockIdx.x * 64 + threadIdx.x, top = blockIdx.y * 4 * ROWS + threadIdx.y;
  if (x >= size.width) return;
#pragma unroll 1
  for (u32 y = top; y < min(top + 4 * ROWS, size.height); y += 4) pixel(x, y, y * size.width + x);
}

template <class T> DEVICE T* by_side(T* const (&pair)[2], u32 side) { return side ? pair[1] : pair[0]; }

DEVICE Pass pass_of(const Args& args, const Job& job) {
  return {job, args.later != 0, by_side(args.color, job.side), by_side(args.kept, job.side ^ 1)};
}

// Compiles `work` three times: for plain jobs of three and of four channels, and for any job.
template <class F> DEVICE void with_job(const Args& args, F work) {
  switch (args.job->plain_format) {
    case U8 | 3: return work(plain(*args.job, U8 | 3));
    case U8 | 4: return work(plain(*args.job, U8 | 4));
    default: return work(*args.job);
  }
}

KERNEL(shrink) {
  sweep(args.job->p.working, [&](u32 x, u32 y, u32 at) { args.color[0][at] = shrunk_texel(*args.job, x, y); });
}

KERNEL(lanes) {
  with_job(args, [&](const Job& job) {
    sweep(job.p.field, [&](u32 x, u32 y, u32 at) { write_lanes(pass_of(args, job), args.radii, x, y, args.lanes + 2 * at); });
  });
}

KERNEL(keep) {
  const Job& job = *args.job;
  const Pass pass = pass_of(args, job);
  sweep(job.p.working, [&](u32 x, u32 y, u32 at) {
    Rgb v = blend(pass, color_of(pass, x, y), args.head[y * job.p.field.width + x], x, y);
    by_side(args.kept, job.side)[at] = kept_texel(job, v, x, y);
  });
}

KERNEL(compose) {
  with_job(args, [&](const Job& job) {
    const Pass pass = pass_of(args, job);
    sweep(job.p.size, [&](u32 x, u32 y, u32 at) {
      Texel head = args.head[y * job.p.field.width + x];
      Source color = source(job.p, job.color.read(x, y));
      Rgb v = blend(pass, pass.color ? pass.color[at].rgb() : color.proxy, head, x, y);
      by_side(args.kept, job.side)[at] = kept_texel(job, v, x, y);
      output(job, color, v, x, y);
    });
  });
}

KERNEL(fit) {
  const Job& job = *args.job;
  const Texel* result = by_side(args.kept, job.side);
  sweep(job.p.working, [&](u32 x, u32 y, u32 at) { args.edits[at] = fitted(job.p, args.color[0], result, x, y); });
}

KERNEL(enlarge) {
  const Job& job = *args.job;
  sweep(job.p.size, [&](u32 x, u32 y, u32) {
    Source color = source(job.p, job.color.read(x, y));
    output(job, color, enlarged(job.p, args.edits, color.proxy, x, y), x, y);
  });
}

KERNEL(copy) {
  const Job& job = *args.job;
  sweep(job.p.size, [&](u32 x, u32 y, u32) {
    job.color.copy_pixel(x, y, job.format, job.output);
    if (job.ungraded) job.color.copy_pixel(x, y, job.format, job.ungraded);
  });
}
