"""SCL, DBC and capture files of any size in bytes."""

import struct
from collections.abc import Iterator

TEMPLATES = """<DataTypeTemplates>
<LNodeType id="Node" lnClass="GGIO"><DO name="Ind" type="SPS"/><DO name="Amp" type="SAV"/></LNodeType>
<DOType id="SPS" cdc="SPS"><DA name="stVal" fc="ST" bType="BOOLEAN"/><DA name="q" fc="ST" bType="Quality"/>
<DA name="t" fc="ST" bType="Timestamp"/></DOType>
<DOType id="SAV" cdc="SAV"><DA name="instMag" fc="MX" bType="INT32"/><DA name="q" fc="MX" bType="Quality"/></DOType>
</DataTypeTemplates>
"""
SETTINGS = """  <DOI name="Ind" desc="Indication"><Private type="Vendor">1;0;4</Private>
   <DAI name="d" valKind="RO"><Val>Position of the earthing switch</Val></DAI>
   <SDI name="origin"><DAI name="orCat" sAddr="12.3.4"><Val>bay-control</Val></DAI></SDI></DOI>
"""


def ied(index: int, settings: int) -> str:
    """An IED with 100 logical nodes, which sends SV and GOOSE and takes 100 inputs from another in its bay."""

    def node(number: int) -> str:
        return f'ldInst="LD" prefix="" lnClass="GGIO" lnInst="{number}"'

    status = "".join(f'  <FCDA {node(n)} doName="Ind" fc="ST"/>\n' for n in range(20))
    samples = "".join(f'  <FCDA {node(n)} doName="Amp" fc="MX"/>\n' for n in range(8))
    inputs = "".join(
        f'  <ExtRef iedName="IED{index ^ 1}" {node(n % 20)} doName="Ind" daName="stVal" intAddr="In{n}"/>\n'
        for n in range(100)
    )
    nodes = "".join(f' <LN lnClass="GGIO" inst="{n}" lnType="Node">\n{SETTINGS * settings} </LN>\n' for n in range(100))
    return f"""<IED name="IED{index}"><AccessPoint name="P"><Server><LDevice inst="LD">
 <LN0 lnClass="LLN0" inst="" lnType="Node">
 <DataSet name="Status">\n{status}</DataSet><DataSet name="Samples">\n{samples}</DataSet><Inputs>\n{inputs}</Inputs>
 <GSEControl name="Go" datSet="Status" appID="Go{index}" confRev="1"/>
 <SampledValueControl name="Sv" datSet="Samples" smvID="Sv{index}" smpRate="80" nofASDU="1" confRev="1"/></LN0>
{nodes}</LDevice></Server></AccessPoint></IED>
"""


def access_point(index: int) -> str:
    def address(group: int) -> str:
        mac = f"01-0C-CD-{group:02X}-{index >> 8 & 255:02X}-{index & 255:02X}"
        return f'<Address><P type="MAC-Address">{mac}</P><P type="VLAN-ID">{index // 4 % 4000 + 1:03X}</P></Address>'

    return f"""<ConnectedAP iedName="IED{index}" apName="P"><SMV ldInst="LD" cbName="Sv">{address(4)}</SMV>
<GSE ldInst="LD" cbName="Go">{address(1)}<MinTime>2</MinTime><MaxTime>5000</MaxTime></GSE></ConnectedAP>
"""


def scd(settings: int, size: int) -> Iterator[bytes]:
    """A station with four IEDs a bay. With no `settings`, nearly every element is one that the importer must keep."""
    count = (size // len(ied(1000, settings)) + 4) // 4 * 4
    yield b'<SCL xmlns="http://www.iec.ch/61850/2003/SCL"><Substation name="S"><VoltageLevel name="E" nomFreq="50">\n'
    for bay in range(count // 4):
        nodes = "".join(f'<LNode iedName="IED{4 * bay + n}" lnClass="GGIO"/>' for n in range(4))
        yield f'<Bay name="Q{bay}">{nodes}</Bay>\n'.encode()
    yield b'</VoltageLevel></Substation><Communication><SubNetwork name="Process">\n'
    yield from (access_point(index).encode() for index in range(count))
    yield b"</SubNetwork></Communication>\n"
    yield from (ied(index, settings).encode() for index in range(count))
    yield f"{TEMPLATES}</SCL>\n".encode()


def dbc(size: int) -> Iterator[bytes]:
    signals = "".join(f' SG_ Signal{n} : {n}|1@1+ (1,0) [0|1] "" Node{n % 7}\n' for n in range(40))
    identifiers = range(1 << 31, (1 << 31) + size // len(signals))
    yield b'VERSION ""\n\nBU_: Node0 Node1 Node2 Node3 Node4 Node5 Node6\n\n'
    yield from (f"BO_ {raw} Message{raw}: 8 Node{raw % 7}\n{signals}\n".encode() for raw in identifiers)
    yield from (f'BA_ "GenMsgCycleTime" BO_ {raw} 1000;\n'.encode() for raw in identifiers)


def pcap(size: int) -> Iterator[bytes]:
    """Sixteen 9-2LE streams at 4000 frames a second."""
    yield struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)
    heads = [
        bytes.fromhex(
            f"010ccd0400{n:02x} 0200000000{n:02x} 81008001 88ba 4000 006c 00000000 6062 800101 a25d 305b 800a"
        )
        + f"Merging{n:03}".encode()
        + b"\x82\x02"
        for n in range(16)
    ]
    tail = bytes.fromhex("830400000001 850102 8740") + bytes(64)
    for sample in range(size // (16 * 142)):
        second, count = divmod(sample, 4000)
        record, rest = struct.pack("<IIII", second, count * 250, 126, 126), count.to_bytes(2, "big") + tail
        yield b"".join(record + head + rest for head in heads)
