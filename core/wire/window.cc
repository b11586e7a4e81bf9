#include "core/wire/window.h"

#include <algorithm>

#include "core/wire/codec.h"

namespace ranktap {

Window Window::Decode(const v1::Window& encoded) {
  Window window{encoded.first_period(),
                encoded.last_period(),
                {encoded.nodes().begin(), encoded.nodes().end()},
                DecodeSummary(encoded.rows()),
                DecodeProfile(encoded.vitals()),
                DecodeSummary(encoded.samples()),
                DecodeProfile(encoded.sites())};
  std::sort(window.nodes.begin(), window.nodes.end());
  return window;
}

v1::Window Window::Encode() const {
  v1::Window encoded;
  encoded.set_first_period(first_period);
  encoded.set_last_period(last_period);
  encoded.mutable_nodes()->Add(nodes.begin(), nodes.end());
  *encoded.mutable_rows() = ranktap::Encode(rows);
  *encoded.mutable_vitals() = ranktap::Encode(vitals);
  if (!samples.rows().empty()) *encoded.mutable_samples() = ranktap::Encode(samples);
  if (!sites.rows().empty()) *encoded.mutable_sites() = ranktap::Encode(sites);
  return encoded;
}

Figures Window::Total() const {
  Figures total;
  for (const auto& [key, figures] : vitals.rows()) total.Merge(figures);
  return total;
}

void Window::Merge(const Window& other) {
  if (other.nodes.empty()) return;
  first_period = nodes.empty() ? other.first_period : std::min(first_period, other.first_period);
  last_period = std::max(last_period, other.last_period);
  const auto added = nodes.insert(nodes.end(), other.nodes.begin(), other.nodes.end());
  std::inplace_merge(nodes.begin(), added, nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  rows.Merge(other.rows);
  vitals.Merge(other.vitals);
  samples.Merge(other.samples);
  sites.Merge(other.sites);
}

}  // namespace ranktap
