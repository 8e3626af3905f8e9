#include "model/card.h"
#include "model/device_name.h"
#include "model/text.h"
#include "support/catch.h"

using namespace rdmaname;

TEST_CASE("A PCI address is taken as tools print it") {
    for (const char* text : {"0000:3b:00.1", "3b:00.1", "3B:00.1", "00000000:3B:00.1", "0x3b:00.1", "3b:0.1"})
        CHECK(PciAddress::parse(text).value().str() == "0000:3b:00.1");
    CHECK(PciAddress::parse("10000:01:00.0").value().str() == "10000:01:00.0");
    for (const char* text :
         {"", "3b", "3b:00", "0000:s9:00.0", "3b:20.0", "3b:00.8", "100:00.0", "0:0:0:0.0", "3b.0:0"})
        CHECK_FALSE(PciAddress::parse(text));
}

TEST_CASE("PCI addresses sort as numbers, not as text") {
    CHECK(PciAddress::parse("a3f1:00:02.0").value() < PciAddress::parse("10000:01:00.0").value());
}

TEST_CASE("A GUID is taken as tools print it") {
    for (const char* text :
         {"0015:5dff:fe33:ff0b", "00155DFFFE33FF0B", "0x00155dfffe33ff0b", "00:15:5d:ff:fe:33:ff:0b"})
        CHECK(Guid::parse(text).value().str() == "0015:5dff:fe33:ff0b");
    for (const char* text : {"", "0015:5dff:fe33", "00155dfffe33ff0b0", "00155dfffe33ff0g"})
        CHECK_FALSE(Guid::parse(text));
}

TEST_CASE("A name that could harm sysfs or a shell line is no DeviceName") {
    CHECK(DeviceName::parse("mlx5_ib-0.a"));
    CHECK(DeviceName::parse(std::string(63, 'a')));
    CHECK(DeviceName::problem(std::string(64, 'a')) == "is longer than 63 bytes");
    CHECK(DeviceName::problem("a/b") == "contains '/'");
    CHECK(DeviceName::problem("a\033b") == "contains '\\x1b'");
    CHECK(DeviceName::problem("..") == "does not start with a letter");
    CHECK(DeviceName::problem("") == "is empty");
    CHECK(DeviceName::problem(DeviceName::temporary(7).str()) == "is reserved for temporary use");
}

TEST_CASE("Outside text loses its control codes and keeps its letters") {
    CHECK(printable("caf\xc3\xa9 \033[2J\n\xc2\x9b\xff") == "caf\xc3\xa9 \\x1b[2J\\x0a\\xc2\\x9b\\xff");
    CHECK(printable("\xc0\xaf\xed\xa0\x80") == "\\xc0\\xaf\\xed\\xa0\\x80");
    CHECK(quote(std::string(100, 'x')) == "'" + std::string(80, 'x') + "...'");
}

TEST_CASE("Text that would move the cursor, turn the line or hide is shown as bytes") {
    CHECK(printable("caf\u00e9 \U0001f601") == "caf\u00e9 \U0001f601");
    CHECK(printable({"a\xe2\x80\xae\xe2\x80\xac", 4}) == R"(a\xe2\x80\xae)");
    CHECK(printable("\u200b\u009b") == R"(\xe2\x80\x8b\xc2\x9b)");
    CHECK(printable("\xed\xa0\x80 \xc0\xaf \xe2\x80") == R"(\xed\xa0\x80 \xc0\xaf \xe2\x80)");
}
