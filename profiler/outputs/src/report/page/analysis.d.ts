// What the page uses of `rocscope_analysis::Analysis`. Times count from the run's origin.

export type Where = { process: number; device: number | null; thread: number | null; start_ns: number; end_ns: number };
type Durations = { count: number; total_ns: number; mean_ns: number; max_ns: number };
export type Cost = Durations & { name: string; launch_delay?: Durations; longest: Where };
export type IdlePart = { cause: string; call: string | null; range: string | null; total_ns: number; location: Where };
type Open = { name: string; kind: string; place: string; location: Where };
type Imbalance = { name: string; rank: number; total_ns: number; typical_ns: number; is_on_host: boolean; location: Where };

export type SampleTally = { samples: number; active_lanes: number; stalls: { reason: string; samples: number }[] };
export type SampledKernel = SampleTally & {
  name: string;
  lines: (SampleTally & { source_line: string })[];
  instructions: (SampleTally & { offset: number; text: string | null; source_line: string | null })[];
};

export type Memory = {
  process: number;
  device: number;
  label: string;
  allocations: number;
  peak_bytes: number;
  peak: Where;
  peak_range: string | null;
  never_freed_bytes: number;
  never_freed: { range: string | null; count: number; bytes: number; location: Where }[];
  levels: [number, number][];
};

export type Peaks = { flops_per_second: number[]; bytes_per_second: number; source: string };
type RoofFigure = "occupancy" | "hit_rate" | "bytes_per_second" | "flops_per_second" | "flops_per_byte" | "share_of_roof";
export type RoofKernel = Record<RoofFigure, number | null> & { name: string; total_ns: number; longest: Where; bound: string | null };
export type Roofline = { architecture: string; peaks: Peaks | null; kernels: RoofKernel[] };

export type Analysis = {
  verdict: string;
  findings: { kind: string; title: string; detail: string; size_ns: number; share: number; location: Where }[];
  notes: string[];
  events: number;
  processes: { overhead_ns: number }[];
  gpus: {
    label: string;
    busy_ns: number;
    idle_ns: number;
    idle_causes: (Durations & { cause: string })[];
    idle_parts: IdlePart[];
    longest_gaps: { location: Where; idle_ns: number; after: string; before: string; parts: IdlePart[] }[];
  }[];
  kernels: Cost[];
  calls: Cost[];
  pc_samples: null | { samples: number; intervals: string[]; kernels: SampledKernel[] };
  ranges: { name: string; time: Durations; self_ns: number; gpu: Durations; idle_ns: number; longest: Where }[];
  ranks: null | {
    ranks: { rank: number; compute_ns: number; communication_ns: number; exposed_communication_ns: number; idle_ns: number }[];
    slowest: number | null;
    ranges: Imbalance[];
    kernels: Imbalance[];
  };
  counters: (Cost & { architecture: string; counters: { name: string; dispatches: number; mean: number | null }[] })[];
  rooflines: Roofline[];
  memory: Memory[];
  habits: { kind: string; count: number; cost_ns: number; location: Where; range: string | null }[];
  unfinished: {
    count: number;
    running: {
      name: string;
      place: string;
      location: Where;
      queued_count: number;
      queued: { name: string; count: number }[];
      waiter_count: number;
      waiters: Open[];
    }[];
    on_host: Open[];
  };
};

/** The sizes of the tables before they were cut, and what was wrong with the input. */
export type Wholes = {
  problems: string[];
  kernels: { rows: number; total_ns: number };
  calls: { rows: number; total_ns: number };
  ranges: number;
  counters: number;
  rooflines: number[];
};
