#include "core/delivery/uplink.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "core/config/home.h"
#include "core/os/clock.h"
#include "core/os/headroom.h"

namespace ranktap {
namespace {

constexpr absl::Duration kSpillAfter = absl::Seconds(2);
constexpr absl::Duration kSpillUrgentAfter = absl::Milliseconds(400);
constexpr absl::Duration kRedialAfter = absl::Milliseconds(500);
constexpr absl::Duration kLongestSilence = absl::Seconds(30);

}  // namespace

uint64_t Uplink::Send(const v1::Delivery& delivery, absl::Time now, bool urgent) {
  outbox_.Put(delivery);
  const absl::Time spill_at = now + (urgent ? kSpillUrgentAfter : kSpillAfter);
  waiting_.push_back({outbox_.newest(), spill_at});
  for (Waiting& earlier : waiting_) earlier.spill_at = std::min(earlier.spill_at, spill_at);
  return outbox_.newest();
}

std::vector<v1::Receipt> Uplink::Advance(absl::Time now) {
  Stream::News news = stream_ ? stream_->Poll() : Stream::News{};
  bool has_moved = false;
  for (v1::Receipt& receipt : news.receipts) {
    has_moved |= TakeMove(receipt);
    acknowledged_ = std::max(acknowledged_, std::min(receipt.sequence(), written_));
    heard_at_ = now;
    last_good_address_ = address_;
    untried_.clear();
  }
  outbox_.Acknowledge(acknowledged_);
  if (has_moved) {
    HangUp(now);
    dial_at_ = now;
  } else if (news.writable && written_ < outbox_.newest()) {
    if (acknowledged_ == written_) heard_at_ = now;
    v1::Delivery delivery = outbox_.After(written_);
    *delivery.mutable_send_time() = ToProto(absl::Now());
    stream_->Write(delivery);
    written_ = delivery.sequence();
  }
  if (stream_ && (!news.failure.ok() || HasStalled(now))) HangUp(now);
  if (!stream_ && now >= dial_at_) Dial(now);
  Settle(now);
  return std::move(news.receipts);
}

absl::Time Uplink::due() const {
  const absl::Time spill_at = waiting_.empty() ? absl::InfiniteFuture() : waiting_.front().spill_at;
  if (!stream_) return std::min(spill_at, dial_at_);
  return acknowledged_ < outbox_.newest() ? std::min(spill_at, check_at_) : spill_at;
}

absl::StatusOr<v1::Collector> Uplink::CurrentConnection() const {
  return moved_to_ ? *moved_to_ : ReadConnectionFile(options_.connection_file);
}

bool Uplink::TakeMove(v1::Receipt& receipt) {
  auto& commands = *receipt.mutable_commands();
  const auto move =
      std::find_if(commands.begin(), commands.end(), std::mem_fn(&v1::Command::has_move_to));
  if (move == commands.end()) return false;
  moved_to_ = move->move_to();
  commands.erase(move);
  return true;
}

void Uplink::Dial(absl::Time now) {
  if (untried_.empty()) {
    dial_at_ = now + kRedialAfter;
    absl::StatusOr<v1::Collector> connection = CurrentConnection();
    if (!connection.ok()) return;
    // The journal needs no thread.
    if (connection_.token().empty() && !CheckHeadroom(Needs::OfClient()).ok()) {
      dial_at_ = now + kLongestSilence;
      return;
    }
    connection_ = *std::move(connection);
    untried_ = RoutesOf(connection_);
    std::stable_partition(untried_.begin(), untried_.end(),
                          [&](const Route& route) { return route.address == last_good_address_; });
    std::reverse(untried_.begin(), untried_.end());
  }
  address_ = untried_.back().address;
  stream_ = Stream::Open(untried_.back().connection, address_, options_.wake);
  untried_.pop_back();
  heard_at_ = now;
  check_at_ = now + kRedialAfter;
}

void Uplink::HangUp(absl::Time now) {
  stream_.reset();
  written_ = acknowledged_ = 0;
  dial_at_ = untried_.empty() ? now + kRedialAfter : now;
}

// A stopped collector and a cut network give no error, only silence.
bool Uplink::HasStalled(absl::Time now) {
  if (now < check_at_) return false;
  check_at_ = now + kRedialAfter;
  const absl::Duration silence = now - heard_at_;
  if (acknowledged_ == outbox_.newest() || silence < absl::Seconds(2)) return false;
  const absl::StatusOr<v1::Collector> connection = CurrentConnection();
  if (connection.ok() &&
      (connection->host() != connection_.host() || connection->pid() != connection_.pid())) {
    untried_.clear();
    return true;
  }
  if (silence < (acknowledged_ > 0 ? kLongestSilence : patience_)) return false;
  // The collector may merely be busy, so each round gives it longer.
  if (untried_.empty()) patience_ = std::min(patience_ * 2, kLongestSilence);
  return true;
}

void Uplink::Settle(absl::Time now) {
  if (acknowledged_ >= spill_.sequence()) spill_.Discard();
  while (!waiting_.empty() && waiting_.front().sequence <= acknowledged_) waiting_.pop_front();
  if (waiting_.empty()) return;
  const bool collector_keeps_up = stream_ && spill_.sequence() == 0;
  if (collector_keeps_up && now < waiting_.front().spill_at) return;
  // On a full disk the outbox still has it all, and the next delivery tries again.
  spill_.CatchUp(outbox_).IgnoreError();
  waiting_.clear();
}

}  // namespace ranktap
