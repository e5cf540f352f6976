// What the host tells the kernels: `Params` of velatura-frame, and `Block` and `Args` of src/frame/block.rs.
#pragma once

#include "texel.cuh"

enum class Encoding : u8 { SRGB, LINEAR, HDR };
enum class MaskBlend : u8 { NONE, MEAN, MIN, MAX };

struct Cast {
  Rgb hue;
  float amount;
};

struct Curves {
  float black, range;
  Cast temperature, tint;
  float exposure, contrast, zones[5], gamma, saturation, vibrance;
};

struct Params {
  Size size, working, field;
  float white;
  u32 seed;
  float style, tone, later_tone, structure, skin, motion_x, motion_y, depth_tolerance, blend_scale;
  float intensity, color_strength;
  Rgb gain;
  Curves curves;
  Encoding encoding;
  bool premultiplied, hardware_noise;
  MaskBlend mask_blend;
  bool clamps_off_screen, oklab, auto_mask, history, depth_test, ui_in_alpha, precise, graded;
};

// It changes from frame to frame, and lies in device memory.
struct Job {
  Image color, base, mask, motion, confidence, depth, ui;
  u8 *output, *ungraded;
  Params p;
  u32 format, side;
  // The format of a plain job, or 0.
  u32 plain_format;
};
static_assert(sizeof(Job) == 376);

// What lies where `Args::job` points. Kernels copy the job, so what only `upscale` needs stands behind it.
struct Block {
  Job job;
  // The user's colour, if it is enlarged. `job.color` is then the enlargement.
  Image source;
};
static_assert(sizeof(Block) == 400);

// A block that travels as a kernel's parameter.
struct Delivery {
  Block block;
  Block* to;
};

struct Edit {
  Rgb slope, offset;
};

// It is fixed when a launch is recorded.
struct Args {
  const Job* job;
  const u32* radii;
  uint4* lanes;
  const Texel* head;
  // The shrunk source or the previous pass's kept image, by side; null where the colour is the source's.
  Texel* color[2];
  Texel* kept[2];
  Edit* edits;
  u32 first_row, end_row, later, unused;
};

// What one run of the network reads.
struct Pass {
  const Job& job;
  bool later;
  const Texel *color, *history;
};

// A job for which `Job::is_plain` holds, with all that this implies as constants, so that the compiler drops the rest.
DEVICE Job plain(const Job& job, u32 format) {
  Job known{};
  known.color = {job.color.bytes, job.p.size, format};
  known.output = job.output;
  known.format = format;
  known.side = job.side;
  known.p = job.p;
  Params& p = known.p;
  p.encoding = Encoding::SRGB;
  p.premultiplied = p.hardware_noise = p.history = p.precise = p.graded = false;
  p.intensity = p.color_strength = 1.0f;
  p.gain = {1.0f, 1.0f, 1.0f};
  return known;
}
