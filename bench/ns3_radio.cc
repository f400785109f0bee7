// 802.11b or 802.15.4 on ns-3, with no protocol stack above the MAC. Nodes stand on a circle, and each sends
// acknowledged frames to the next one, at exponential gaps.
// Usage: ns3_radio PROTOCOL NODES PAYLOAD_BYTES MEAN_GAP_S DURATION_S. Prints "receptions mean_delay_s".
#include "ns3/core-module.h"
#include "ns3/lr-wpan-helper.h"
#include "ns3/lr-wpan-net-device.h"
#include "ns3/mobility-module.h"
#include "ns3/network-module.h"
#include "ns3/wifi-mac-helper.h"
#include "ns3/yans-wifi-helper.h"

#include <cmath>
#include <cstdio>
#include <string>
#include <unordered_map>

using namespace ns3;

namespace {

constexpr double kRadiusMetres = 5;
NetDeviceContainer devices;
Ptr<ExponentialRandomVariable> gap;
uint32_t payloadBytes;
std::unordered_map<uint64_t, Time> released;  // by packet uid
uint64_t receptions = 0;
Time total;

void Count(Ptr<const Packet> packet) {
    auto found = released.find(packet->GetUid());
    if (found == released.end()) return;  // a repeat after a lost acknowledgement
    receptions++;
    total += Simulator::Now() - found->second;
    released.erase(found);
}

bool ReceiveWifi(Ptr<NetDevice>, Ptr<const Packet> packet, uint16_t, const Address&) {
    Count(packet);
    return true;
}

void ReceiveWpan(McpsDataIndicationParams, Ptr<Packet> packet) { Count(packet); }

void Release(uint32_t node) {
    auto packet = Create<Packet>(payloadBytes);
    released[packet->GetUid()] = Simulator::Now();
    Ptr<NetDevice> from = devices.Get(node), to = devices.Get((node + 1) % devices.GetN());
    if (auto wpan = DynamicCast<LrWpanNetDevice>(from)) {
        McpsDataRequestParams request;
        request.m_dstAddr = DynamicCast<LrWpanNetDevice>(to)->GetMac()->GetShortAddress();
        request.m_txOptions = TX_OPTION_ACK;
        wpan->GetMac()->McpsDataRequest(request, packet);
    } else {
        from->Send(packet, to->GetAddress(), 1);
    }
    Simulator::Schedule(Seconds(gap->GetValue()), &Release, node);
}

void InstallWifi(const NodeContainer& nodes) {
    WifiHelper wifi;
    wifi.SetStandard(WIFI_STANDARD_80211b);
    wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager", "DataMode", StringValue("DsssRate11Mbps"));
    YansWifiPhyHelper phy;
    phy.SetChannel(YansWifiChannelHelper::Default().Create());
    WifiMacHelper mac;
    mac.SetType("ns3::AdhocWifiMac");
    devices = wifi.Install(phy, mac, nodes);
    for (uint32_t n = 0; n < devices.GetN(); n++) devices.Get(n)->SetReceiveCallback(MakeCallback(&ReceiveWifi));
}

void InstallWpan(LrWpanHelper& helper, const NodeContainer& nodes) {
    devices = helper.Install(nodes);
    helper.AssociateToPan(devices, 0);
    for (uint32_t n = 0; n < devices.GetN(); n++) {
        auto device = DynamicCast<LrWpanNetDevice>(devices.Get(n));
        device->GetPhy()->SetMobility(nodes.Get(n)->GetObject<MobilityModel>());
        device->GetMac()->SetMcpsDataIndicationCallback(MakeCallback(&ReceiveWpan));
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 6) return 2;
    Simulator::SetScheduler(ObjectFactory("ns3::PriorityQueueScheduler"));
    NodeContainer nodes(std::stoul(argv[2]));
    for (uint32_t n = 0; n < nodes.GetN(); n++) {
        double angle = 2 * M_PI * n / nodes.GetN();
        auto place = CreateObject<ConstantPositionMobilityModel>();
        place->SetPosition({kRadiusMetres * std::cos(angle), kRadiusMetres * std::sin(angle), 0});
        nodes.Get(n)->AggregateObject(place);
    }
    LrWpanHelper wpan;  // owns the channel
    if (std::string(argv[1]) == "802.11") {
        InstallWifi(nodes);
    } else {
        InstallWpan(wpan, nodes);
    }
    payloadBytes = std::stoul(argv[3]);
    gap = CreateObjectWithAttributes<ExponentialRandomVariable>("Mean", DoubleValue(std::stod(argv[4])));
    for (uint32_t n = 0; n < nodes.GetN(); n++) Simulator::Schedule(Seconds(gap->GetValue()), &Release, n);
    Simulator::Stop(Seconds(std::stod(argv[5])));
    Simulator::Run();
    std::printf("%lu %.9f\n", receptions, total.GetSeconds() / receptions);
}
