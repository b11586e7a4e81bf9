#include "server/daemon/identity.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <memory>

#include "core/os/status.h"
#include "core/text/text.h"

namespace ranktap {
namespace {

template <class T, class Free>
std::unique_ptr<T, Free> Own(T* pointer, Free free) {
  return {pointer, free};
}

template <class Write>
std::string Pem(Write write) {
  const auto memory = Own(BIO_new(BIO_s_mem()), BIO_free);
  char* text = nullptr;
  const long size = write(memory.get()) == 1 ? BIO_get_mem_data(memory.get(), &text) : 0;
  return size > 0 ? std::string(text, size) : "";
}

}  // namespace

absl::StatusOr<KeyPair> KeyPair::Read(const fs::path& certificate, const fs::path& key) {
  KeyPair pair;
  if (certificate.empty() != key.empty())
    return absl::InvalidArgumentError("--certificate and --key go together");
  if (key.empty()) return pair;
  ASSIGN_OR_RETURN(pair.certificate, ReadFile(certificate));
  ASSIGN_OR_RETURN(pair.key, ReadFile(key));
  const auto reader = [](const std::string& text) {
    return Own(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  };
  char no_passphrase[] = "";
  const auto x509 =
      Own(PEM_read_bio_X509(reader(pair.certificate).get(), nullptr, nullptr, nullptr), X509_free);
  const auto secret =
      Own(PEM_read_bio_PrivateKey(reader(pair.key).get(), nullptr, nullptr, no_passphrase),
          EVP_PKEY_free);
  if (x509 == nullptr)
    return absl::InvalidArgumentError(certificate.string() + " holds no certificate in PEM");
  if (secret == nullptr)
    return absl::InvalidArgumentError(key.string() + " holds no key in PEM without a passphrase");
  if (X509_check_private_key(x509.get(), secret.get()) != 1)
    return absl::InvalidArgumentError(key.string() + " is not the key of " + certificate.string());
  return pair;
}

absl::StatusOr<Identity> Identity::Create() {
  const auto key = Own(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const auto certificate = Own(X509_new(), X509_free);
  const auto other_names =
      Own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "DNS:ranktap"),
          X509_EXTENSION_free);
  X509* x509 = certificate.get();
  X509_NAME* name = X509_get_subject_name(x509);
  X509_set_version(x509, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(x509), std::stoull(RandomHex(7), nullptr, 16));
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("ranktap"), -1, -1, 0);
  X509_set_issuer_name(x509, name);
  X509_add_ext(x509, other_names.get(), -1);
  // Clients pin it, so dates add nothing, and must not shut out a node whose clock is wrong.
  ASN1_TIME_set_string_X509(X509_getm_notBefore(x509), "19700101000000Z");
  ASN1_TIME_set_string_X509(X509_getm_notAfter(x509), "99991231235959Z");
  if (key == nullptr || X509_set_pubkey(x509, key.get()) != 1 ||
      X509_sign(x509, key.get(), EVP_sha256()) == 0) {
    return absl::InternalError("OpenSSL cannot make a certificate");
  }

  Identity identity;
  identity.connection.set_token(RandomHex(24));
  identity.connection.set_certificate(Pem([&](BIO* out) { return PEM_write_bio_X509(out, x509); }));
  identity.key = Pem([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  return identity;
}

absl::StatusOr<Identity> Identity::Of(const Home& home) {
  const absl::StatusOr<v1::Collector> connection = ReadConnectionFile(home.connection_file());
  const absl::StatusOr<std::string> key = ReadFile(home.key());
  if (connection.ok() && key.ok()) return Identity{*connection, *key};
  ASSIGN_OR_RETURN(Identity identity, Create());
  unlink(home.connection_file().c_str());  // Its certificate is not for the new key.
  RETURN_IF_ERROR(ReplaceFile(home.key(), identity.key));
  return identity;
}

void Identity::MoveHere() {
  connection.set_host(ValidUtf8(HostName()));
  connection.set_pid(getpid());
  connection.clear_addresses();
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return;
  for (const ifaddrs* interface = interfaces; interface != nullptr;
       interface = interface->ifa_next) {
    const auto* address = reinterpret_cast<const sockaddr_in*>(interface->ifa_addr);
    const bool is_outward = (interface->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
    if (char text[INET_ADDRSTRLEN];
        is_outward && address != nullptr && address->sin_family == AF_INET) {
      connection.add_addresses(inet_ntop(AF_INET, &address->sin_addr, text, sizeof text));
    }
  }
  freeifaddrs(interfaces);
}

}  // namespace ranktap
